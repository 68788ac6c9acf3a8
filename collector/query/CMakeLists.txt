# Reads, selects and counts records from history (in memory), the journal or the queue.
logchute_layer(USES platform render deferred records journal protocol)
