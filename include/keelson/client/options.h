// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/meta/identifiers.h"

namespace keelson {

// An object that the server has and this program cannot decode, as when its type is narrower than
// the CRD's schema.
struct UnreadableObject {
  ObjectKey key;
  std::string uid;
  std::string resource_version;
  absl::Status error;    // Names the object and the field.
  bool deleted = false;  // This is a watch's news of its deletion.
};

struct ListOptions {
  std::string labels;  // "app=web,tier in (a,b)".
  std::string fields;  // "spec.nodeName=n1".
  // Empty is the newest state; "0" is any that the server has at hand; else one no older than this.
  std::string resource_version;
  // Objects per request; 0 asks for all at once.
  std::int64_t page_size = 500;
  // Where ListPage left off.
  std::string continue_token;
  // Gets each item that cannot be decoded, on the caller's thread, and the list goes on without it.
  // If empty, the list fails with the first one's error.
  std::function<void(const UnreadableObject&)> on_unreadable;
};

struct WatchOptions {
  std::string labels;
  std::string fields;
  // Events start after it. Empty starts with an ADDED for each object that is there.
  std::string resource_version;
  bool bookmarks = false;
  // Asks the server to end the watch after this long. The client also does so itself a little
  // later, which is how it notices a peer that has gone silent.
  absl::Duration timeout = absl::InfiniteDuration();
  // Called from Next, in the place of an event whose object cannot be decoded. If empty, the watch
  // ends with that object's error.
  std::function<void(const UnreadableObject&)> on_unreadable;
  // A streaming list: starts with an ADDED for each object, from a state no older than
  // `resource_version` or else the newest, and then a bookmark with the annotation
  // "k8s.io/initial-events-end". It implies `bookmarks`. A server without them says Invalid.
  bool initial_events = false;
};

struct WriteOptions {
  // Who owns the fields that the write sets. If empty, the user agent's first word.
  std::string manager;
  bool dry_run = false;
  // Refuse unknown and repeated fields, instead of warning of them.
  bool strict = false;
};

struct ApplyOptions {
  // Who owns the fields that are applied. If empty, the user agent's first word.
  std::string manager;
  // Take fields that others own, instead of failing with Conflict.
  bool force = false;
  bool dry_run = false;
  // Conflict if the object exists with another.
  std::string resource_version;
};

struct DeleteOptions {
  enum class Propagation { kDefault, kBackground, kForeground, kOrphan };

  Propagation propagation = Propagation::kDefault;
  // Rounded up to whole seconds. If unset, the object's own.
  std::optional<absl::Duration> grace_period;
  // Conflict unless the object still has these.
  std::string uid;
  std::string resource_version;
  bool dry_run = false;
};

}  // namespace keelson
