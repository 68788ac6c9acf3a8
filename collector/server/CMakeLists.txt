# Listens, and serves subscriptions, queries, the status and the web page over HTTP.
logchute_layer(USES platform base render records crash net pipeline protocol query subscribe status)
include(page/embed.cmake)
