// SPDX-License-Identifier: Apache-2.0
//
// What a scheduler needs of Linux's threads.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace keelson::testing::simulation {

class Baton {
 public:
  Baton() { sem_init(&semaphore_, 0, 0); }
  Baton(const Baton&) = delete;
  ~Baton() { sem_destroy(&semaphore_); }

  void Give() { sem_post(&semaphore_); }
  void Take() {
    while (sem_wait(&semaphore_) != 0) continue;
  }

 private:
  sem_t semaphore_;
};

// A run starts dozens of threads, and most of a start is the mapping of a stack. Thread-safe.
class Stacks {
 public:
  Stacks() = default;
  Stacks(const Stacks&) = delete;
  ~Stacks();

  std::byte* Take();
  void Return(std::byte* stack);

 private:
  std::mutex mutex_;
  std::vector<std::byte*> idle_;
};

// Destruction joins it.
class SystemThread {
 public:
  // Throws if there is no thread to be had.
  SystemThread(Stacks& stacks, std::function<void()> body);
  SystemThread(const SystemThread&) = delete;
  ~SystemThread();

  // This object must then never be destroyed.
  void Abandon() const { pthread_detach(handle_); }

 private:
  Stacks& stacks_;
  std::byte* const stack_;
  std::function<void()> body_;
  pthread_t handle_{};
};

// While it lives, this thread and all that it starts stay on one core. Passing a baton within a
// core is ten times as quick as between two.
class OnOneCore {
 public:
  OnOneCore();
  OnOneCore(const OnOneCore&) = delete;
  ~OnOneCore();

 private:
  const cpu_set_t before_;
};

// Names this thread, and so all that it starts.
void BecomeFamily(const std::string& name);
// Of this process's threads.
std::vector<pid_t> MembersOfFamily(const std::string& name);
// How many this thread may run on.
int AllowedCores();

struct ThreadSample {
  bool asleep = false;  // Not so while it waits for a core, or a debugger holds it.
  absl::Duration computed;
};
ThreadSample SampleThread(pid_t id);

}  // namespace keelson::testing::simulation
