// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/change_stream.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "storage_etcd/records.h"

namespace keelson::etcd {

namespace {

std::size_t HashOfValue(const KeyValue& stored) { return std::hash<std::string>()(stored.value()); }

}  // namespace

absl::StatusOr<bool> IsContradicted(const Context& ctx, Cluster& cluster, const Witness& witness) {
  RangeRequest request;
  request.set_key(witness.key);
  request.set_revision(witness.revision);
  KEELSON_ASSIGN_OR_RETURN(const RangeReply reply, cluster.Range(ctx, request));
  if (reply.found().empty()) return witness.value_hash.has_value();
  return reply.found(0).modified() != witness.revision ||
         HashOfValue(reply.found(0)) != witness.value_hash;
}

absl::StatusOr<ChangeStream> ChangeStream::Open(const Context& ctx, Cluster& cluster,
                                                std::string prefix, Revision after) {
  WatchRequest request;
  WatchRequest::Create& create = *request.mutable_create();
  create.set_key(std::string(1, '\0'));
  create.set_end(std::string(1, '\0'));
  create.set_with_before(true);
  // One revision early. etcd accepts a watch that starts at the compacted revision, but has lost
  // what that revision replaced, and in some releases its deletions.
  create.set_first_revision(after);
  KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<ReplyStream> replies, cluster.Watch(ctx, request));
  ChangeStream stream(std::move(replies), std::move(prefix), after);
  KEELSON_ASSIGN_OR_RETURN(const WatchReply created, stream.Receive());
  if (after == 0) stream.position_ = created.header().revision();
  return stream;
}

ChangeStream::ChangeStream(std::unique_ptr<ReplyStream> replies, std::string prefix, Revision after)
    : replies_(std::move(replies)), prefix_(std::move(prefix)), position_(after) {}

absl::StatusOr<std::vector<Change>> ChangeStream::Next() {
  KEELSON_ASSIGN_OR_RETURN(WatchReply reply, Receive());
  if (!reply.events().empty()) {
    const WatchReply::Event& last = *reply.events().rbegin();
    witness_ = Witness{last.after().modified(), last.after().key()};
    if (!last.deleted()) witness_->value_hash = HashOfValue(last.after());
  }
  std::vector<Change> changes;
  Revision reached = position_;
  for (WatchReply::Event& event : *reply.mutable_events()) {
    const Revision revision = event.after().modified();
    if (revision <= position_) continue;
    if (revision > reached + 1) return ExpiredError();
    reached = revision;
    if (!event.after().key().starts_with(prefix_)) continue;
    // etcd looks up the old value as it sends the event, and leaves it out if it is gone by then.
    const bool replaces = event.deleted() || event.after().created() != revision;
    if (replaces && !event.has_before()) return ExpiredError();
    changes.push_back(
        {revision, replaces ? TakeRecord(*event.mutable_before(), prefix_.size()) : nullptr,
         event.deleted() ? nullptr : TakeRecord(*event.mutable_after(), prefix_.size())});
  }
  position_ = reached;
  return changes;
}

absl::StatusOr<WatchReply> ChangeStream::Receive() {
  WatchReply reply;
  if (const absl::Status status = replies_->Next(reply); !status.ok()) {
    return absl::UnavailableError(Cat("cannot watch etcd: ", ToStd(status.message())));
  }
  if (reply.compacted() != 0) return ExpiredError();
  if (reply.cancelled()) {
    return absl::UnavailableError(Cat("etcd ended the watch: ", reply.cancel_reason()));
  }
  return reply;
}

absl::Status ChangeStream::ExpiredError() const {
  return MakeError(Reason::kExpired, Cat("too old resource version: ", position_));
}

}  // namespace keelson::etcd
