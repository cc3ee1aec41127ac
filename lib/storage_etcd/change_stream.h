// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/storage/storage.h"
#include "storage_etcd/cluster.h"

namespace keelson::etcd {

// One etcd watch, as changes to the keys under a prefix.
//
// It watches all of etcd's keys and filters them here. Every revision then brings an event, so the
// stream knows exactly how far it has come and notices any gap. Progress notifications could not
// tell it that: before 3.4.31 and 3.5.13 they overtake events or fail to come.
class ChangeStream {
 public:
  // Starts after revision `after`, or with 0 after the member's current one.
  static absl::StatusOr<ChangeStream> Open(const Context& ctx, Cluster& cluster, std::string prefix,
                                           Revision after);

  // Blocks for the next whole revisions, which may hold no change under the prefix.
  //
  // Expired: they were compacted away. Unavailable: the stream broke.
  absl::StatusOr<std::vector<Change>> Next();

  // Every change up to here has been returned.
  Revision position() const { return position_; }

 private:
  ChangeStream(std::unique_ptr<ReplyStream> replies, std::string prefix, Revision after);

  absl::StatusOr<WatchReply> Receive();
  absl::Status ExpiredError() const;

  std::unique_ptr<ReplyStream> replies_;
  std::string prefix_;
  Revision position_;
};

}  // namespace keelson::etcd
