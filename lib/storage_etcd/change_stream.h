// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/storage/storage.h"
#include "storage_etcd/cluster.h"

namespace keelson::etcd {

// One event, by which to tell later whether etcd still has the history that it was part of.
struct Witness {
  Revision revision = 0;
  std::string key;
  std::optional<std::size_t> value_hash;  // Nothing for a deletion.
};

// Whether etcd shows the key otherwise at that revision. Expired: it was compacted away.
absl::StatusOr<bool> IsContradicted(const Context& ctx, Cluster& cluster, const Witness& witness);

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
  // Of the last event that etcd sent, under any key. The first is that of revision `after`.
  const std::optional<Witness>& witness() const { return witness_; }

 private:
  ChangeStream(std::unique_ptr<ReplyStream> replies, std::string prefix, Revision after);

  absl::StatusOr<WatchReply> Receive();
  absl::Status ExpiredError() const;

  std::unique_ptr<ReplyStream> replies_;
  std::string prefix_;
  Revision position_;
  std::optional<Witness> witness_;
};

}  // namespace keelson::etcd
