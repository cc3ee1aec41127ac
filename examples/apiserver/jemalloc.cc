// SPDX-License-Identifier: Apache-2.0

// jemalloc reads this as it starts. What a large request took goes back to the system at once, and
// few arenas keep little address space. Small blocks come from each thread's own cache.
extern "C" {
const char* malloc_conf = "dirty_decay_ms:0,narenas:2";
}
