add_library(logchute_queue
  platform/counter.cpp
  platform/thread_id.cpp
  queue/allocator.cpp
  queue/appender.cpp
  queue/appender_chain.cpp
  queue/appender_keep.cpp
  queue/appender_wait.cpp
  queue/batch.cpp
  queue/block_cursor.cpp
  queue/block_watch.cpp
  queue/carry_over.cpp
  queue/queue_connection.cpp
  queue/description.cpp
  queue/drain.cpp
  queue/kept_block.cpp
  queue/mapped_queue.cpp
  queue/membership.cpp
  queue/name.cpp
  queue/observer.cpp
  queue/queue.cpp
  queue/quota_allocator.cpp
  queue/reclaimer.cpp
  queue/robust_id.cpp
  queue/scanner.cpp
  queue/storage.cpp
  queue/writer_end.cpp
  record/definition.cpp
  record/entry.cpp
  record/fields.cpp
  record/record.cpp
  util/hash.cpp
  util/printable.cpp
  util/units.cpp
)
if(WIN32)
  target_sources(logchute_queue PRIVATE
    platform/lasting_storage.cpp
    platform/windows_access.cpp
    platform/windows_collector_copy.cpp
    platform/windows_file.cpp
    platform/windows_folders.cpp
    platform/windows_lock.cpp
    platform/windows_memory.cpp
    platform/windows_process.cpp
    platform/windows_text.cpp
  )
  target_link_libraries(logchute_queue PRIVATE advapi32)
else()
  target_sources(logchute_queue PRIVATE
    platform/posix_file.cpp platform/posix_folders.cpp platform/posix_lock.cpp
    platform/posix_collector_copy.cpp platform/posix_process.cpp
    platform/posix_spawn.cpp)
  if(APPLE)
    target_sources(logchute_queue PRIVATE platform/macos.cpp)
  else()
    target_sources(logchute_queue PRIVATE platform/linux.cpp)
  endif()
  if(APPLE OR LOGCHUTE_PLAIN_STORAGE)  # the variable lets Linux test what macOS does
    target_sources(logchute_queue PRIVATE platform/lasting_storage.cpp platform/plain_storage.cpp)
  else()
    target_sources(logchute_queue PRIVATE platform/linux_storage.cpp)
  endif()
endif()

logchute_library(queue)
target_link_libraries(logchute_queue PRIVATE Threads::Threads $<BUILD_INTERFACE:logchute_xxhash>)
