// The thread in which run_guarded() runs each step of a crash report on Windows. A step that
// crashes or takes too long is abandoned.
#pragma once

namespace logchute::crash {

// The thread is started before any crash, since starting it needs locks that a crash may leave
// held.
void start_step_thread();
void stop_step_thread();

// If called on the thread that runs steps, abandons the current step and never returns. On any
// other thread it does nothing.
void abandon_guarded_step();

}  // namespace logchute::crash
