# Reads, selects and counts records from history (in memory), the journal or the queue.
logchute_layer(USES platform base render deferred records journal protocol)
