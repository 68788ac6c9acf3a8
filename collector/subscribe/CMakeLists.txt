# Hands each published record to the subscribers that want it, through their outboxes, and runs
# the queries of the stored records.
logchute_layer(USES platform base records deferred journal protocol query)
