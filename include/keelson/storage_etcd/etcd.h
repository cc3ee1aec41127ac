// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/clock.h"
#include "keelson/base/logger.h"
#include "keelson/storage/storage.h"

namespace keelson {

// PEM text, for https endpoints.
struct EtcdTlsOptions {
  // The only authorities that are trusted. When empty, the system's are.
  std::string authorities;
  // The client's own: both or neither.
  std::string certificate;
  std::string key;
};

struct EtcdStorageOptions {
  // Members of one cluster, each as http://HOST:PORT or https://HOST:PORT. One is used at a time,
  // and the next when it fails.
  std::vector<std::string> endpoints;
  // Put before every key.
  std::string prefix;
  EtcdTlsOptions tls;
  // How long one request to etcd may take, the wait for a leader and for another member included.
  absl::Duration timeout = absl::Seconds(10);
  // History older than this is compacted away, for the whole of etcd, in turns with the other
  // keelson servers and kube-apiservers on it. Zero leaves compaction to others.
  absl::Duration compaction_interval = absl::Minutes(5);
  // Times the compactions. TTLs run on etcd's own clock.
  std::shared_ptr<Clock> clock = SystemClock();
  // By default, standard error gets the two things that need an operator: a compaction that etcd
  // forbids, and a restore under a running store.
  Logger logger = Logger::ToStderr(LogLevel::kError);
};

// A store in etcd 3.4 or later, which any number of processes can share.
//
// It does not wait for etcd, but connects in the background. While no member can be reached, calls
// fail at once with Unavailable. A write that was sent and not answered is Unknown, and is never
// sent again. A value above etcd's --max-request-bytes is RequestEntityTooLarge.
//
// Revisions are etcd's, so keys outside the prefix use some up. If etcd has authentication on, the
// user needs to read every key, to write those under the prefix and, in newer releases, the root
// role to compact. Only the record that Put returns has `expires`.
//
// InvalidArgument: the options are malformed.
absl::StatusOr<std::shared_ptr<Storage>> OpenEtcdStorage(const EtcdStorageOptions& options);

}  // namespace keelson
