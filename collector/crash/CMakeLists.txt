# Notices that a writer has died, keeps each writer's last records, and prints crash reports.
logchute_layer(USES platform base render records deferred)
