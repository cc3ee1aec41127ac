// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "keelson/storage/storage.h"

namespace keelson::testing::simulation {

inline constexpr char kTestLane[] = "test";
inline constexpr char kClusterLane[] = "cluster";
// The worker of a program's set-up, and of the threads that this starts. It is not shown.
inline constexpr char kSetUpWorker[] = "set-up";

// What happened, kept as cheaply as can be: most runs pass, and are never told.
struct Step {
  enum Sort {
    kNote,
    kFault,
    kError,
    kWork,       // `key` is the queue's.
    kCacheGet,   // `version` is 0 if the object is not there.
    kCacheList,  // `version` is what the cache has reached.
    kEvent,
    kRequest,  // One that wrote nothing. A get has its `reply`.
    kCall,
    kWrite,  // `key` is the storage's.
  };

  Sort sort = kNote;
  std::string text;
  std::string kind;
  std::string key;
  Revision version = 0;
  RecordPtr before;
  RecordPtr after;
  std::string reply;
  bool routine = false;  // Such as a heartbeat.

  absl::Duration time;
  std::string lane;  // The test, the cluster, or one life of a program.
  std::string worker;
  int work = 0;

  // Of all but a Secret's bytes, which may well be random.
  std::uint64_t Digest() const;
};

struct Story {
  void Add(Step step);

  std::vector<Step> steps;
  std::uint64_t digest = 0;
};

}  // namespace keelson::testing::simulation
