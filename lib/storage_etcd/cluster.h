// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/rpc/channel.h"
#include "keelson/storage_etcd/etcd.h"
#include "storage_etcd/messages.pb.h"

namespace keelson::etcd {

using rpc::Channel;
using rpc::ReplyStream;
using rpc::WireMessage;

// etcd's methods, on whichever member works. Errors are those of Storage. Thread-safe.
class Cluster {
 public:
  static absl::StatusOr<std::unique_ptr<Cluster>> Create(const EtcdStorageOptions& options);

  // These are tried again, on the next member, until the timeout.
  absl::StatusOr<RangeReply> Range(const Context& ctx, const RangeRequest& request);
  absl::StatusOr<LeaseReply> GrantLease(const Context& ctx, const LeaseRequest& request);
  // Succeeds also when the lease is gone.
  absl::Status RevokeLease(const Context& ctx, std::int64_t id);
  // Succeeds also when the revision was compacted away before.
  absl::Status Compact(const Context& ctx, Revision revision);

  // Tried again only after a refusal that shows that it was not applied.
  //
  // NotFound: its lease is gone.
  absl::StatusOr<TxnReply> Txn(const Context& ctx, const TxnRequest& request);

  // The stream ends when its member fails another call. Its errors are gRPC's own.
  absl::StatusOr<std::unique_ptr<ReplyStream>> Watch(const Context& ctx,
                                                     const WatchRequest& request);

  absl::Duration timeout() const { return timeout_; }

 private:
  struct Member {
    std::string url;
    std::unique_ptr<Channel> channel;
  };
  class MemberStream;
  enum class Repeat { kSafe, kUnsafe };

  Cluster(std::vector<Member> members, absl::Duration timeout);

  absl::Status Call(const Context& ctx, const char* method, Repeat repeat,
                    const WireMessage& request, WireMessage& reply);
  // A member that is connected or, when none can be, one whose calls will say why.
  absl::StatusOr<std::size_t> Choose(const Context& ctx);
  // Does nothing if `from` is no longer the current member.
  void Switch(std::size_t from, std::size_t to);
  void Leave(std::size_t member) { Switch(member, (member + 1) % members_.size()); }

  const std::vector<Member> members_;
  const absl::Duration timeout_;

  std::mutex mutex_;
  std::atomic<std::size_t> current_ = 0;  // Written under the lock.
  std::stop_source left_;                 // Ends the streams of the current member.
};

// Whether etcd refused the call because of who asked.
bool WasDenied(const absl::Status& error);

}  // namespace keelson::etcd
