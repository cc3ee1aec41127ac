// SPDX-License-Identifier: Apache-2.0
//
// All that production code knows of testing::Simulate. Outside of one, each place that asks pays
// one test of a pointer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"

namespace keelson {

// Stands in for the system on the threads of one run.
class SimulatedSystem {
 public:
  virtual Context::TimePoint SteadyTime() const = 0;
  virtual absl::Time WallTime() const = 0;
  virtual std::uint64_t Random() = 0;
  virtual void Start(std::function<void()> body) = 0;
  // As Context::Wait. Returns ready().
  virtual bool Wait(const Context& ctx, std::unique_lock<std::mutex>& lock,
                    const std::function<bool()>& ready, bool sleeping) = 0;

 protected:
  ~SimulatedSystem() = default;
};

// Hears what a controller does in one run, and interferes. A call may let other threads run, so
// it is made with no std::mutex held.
class SimulatedWorld {
 public:
  struct Seen {
    std::string_view kind;
    std::string_view namespace_;
    std::string_view name;
    std::string_view version;  // Empty if there is no such object.
  };

  // The calling thread does a Manager's task for the rest of its life.
  virtual void BeginTask(std::string_view name) = 0;
  virtual void BeginWork(std::string_view queue, std::string_view key) = 0;
  virtual void EndWork(const absl::Status& outcome) = 0;
  // A queue has work for then. Any lock may be held.
  virtual void ExpectWork(absl::Time time) = 0;

  // Whether the read that follows is to be told of.
  virtual bool BeforeCacheRead() = 0;
  virtual void GotFromCache(const Seen& object) = 0;
  virtual void ListedFromCache(std::string_view kind, std::size_t count, std::uint64_t as_of) = 0;

  // An informer starts. True if its first list, which must then be in pages, will show the past.
  virtual bool AgesNextList(std::string_view kind) = 0;
  // Before a watch returns a change. An error takes its place.
  virtual absl::Status BeforeEvent(const Context& ctx, const Seen& object, bool deleted) = 0;

 protected:
  ~SimulatedWorld() = default;
};

// Null on any thread that is not of a run.
inline thread_local constinit SimulatedSystem* simulated_system = nullptr;
inline thread_local constinit SimulatedWorld* simulated_world = nullptr;

// What SystemClock says.
absl::Time WallTime();

}  // namespace keelson
