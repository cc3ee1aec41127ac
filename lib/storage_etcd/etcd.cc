// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage_etcd/etcd.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/storage/keys.h"
#include "storage_etcd/cluster.h"
#include "storage_etcd/compactor.h"
#include "storage_etcd/feed.h"
#include "storage_etcd/leases.h"
#include "storage_etcd/records.h"
#include "storage_etcd/revision_check.h"

namespace keelson::etcd {
namespace {

// A long range is fetched in pieces of about this size, judged by the values seen so far.
constexpr std::size_t kPieceBytes = std::size_t{4} << 20;
constexpr std::size_t kFirstPieceKeys = 256;
// How long a write that has succeeded waits for the watches to hear of it.
constexpr absl::Duration kEchoWait = absl::Seconds(1);

void RequireAt(const std::string& key, Revision expected, TxnRequest& request) {
  TxnRequest::Condition& condition = *request.add_conditions();
  condition.set_key(key);
  condition.set_target(TxnRequest::Condition::MODIFIED);
  condition.set_modified(expected);
}

// A transaction that goes ahead if `key` is at `expected`, and else reads where it is.
TxnRequest IfAt(const std::string& key, Revision expected) {
  TxnRequest request;
  RequireAt(key, expected, request);
  RangeRequest& read = *request.add_otherwise()->mutable_range();
  read.set_key(key);
  read.set_keys_only(true);
  return request;
}

class EtcdStorage final : public Storage {
 public:
  EtcdStorage(std::unique_ptr<Cluster> cluster, const EtcdStorageOptions& options)
      : cluster_(std::move(cluster)),
        prefix_(options.prefix),
        clock_(options.clock),
        leases_(*cluster_),
        revision_check_(*cluster_),
        feed_(*cluster_, prefix_, options.logger),
        compactor_(*cluster_, options) {}

  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override {
    RangeRequest request;
    request.set_key(Cat(prefix_, key));
    KEELSON_ASSIGN_OR_RETURN(RangeReply reply, cluster_->Range(ctx, request));
    if (reply.found().empty()) return MissingKeyError(key);
    return TakeRecord(*reply.mutable_found(0), prefix_.size());
  }

  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override {
    if (options.revision < 0) {
      return MakeError(Reason::kExpired, Cat("too old resource version: ", options.revision));
    }
    for (;;) {
      absl::StatusOr<Page> page = ReadPieces(ctx, options);
      // A compaction between two pieces does not make the present too old.
      if (options.revision != 0 || !IsExpired(page.status())) return page;
    }
  }

  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override {
    auto record = std::make_shared<Record>(Record{.key = std::string(key)});
    if (options.ttl) record->expires = clock_->Now() + *options.ttl;
    TxnRequest request = IfAt(Cat(prefix_, key), options.expected);
    for (const Guard& guard : options.guards) {
      RequireAt(Cat(prefix_, guard.key), guard.expected, request);
    }
    // An update also needs to learn when the key was created.
    if (options.expected != 0) *request.add_then() = request.otherwise(0);
    TxnRequest::Put& put = *request.add_then()->mutable_put();
    put.set_key(request.conditions(0).key());
    put.set_value(std::move(value));

    KEELSON_ASSIGN_OR_RETURN(
        const TxnReply reply,
        options.ttl ? SendWithLease(ctx, request, put, *options.ttl) : Send(ctx, request));
    if (!reply.held() && KeyReadBy(reply).modified() == options.expected) return GuardError(key);
    KEELSON_ASSIGN_OR_RETURN(record->modified, Conclude(ctx, key, options.expected, reply));
    record->created = options.expected == 0 ? record->modified : KeyReadBy(reply).created();
    record->value = std::move(*put.mutable_value());
    record->value.shrink_to_fit();
    return record;
  }

  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override {
    // To etcd, a missing key is at revision 0; no key is at -1.
    TxnRequest request = IfAt(Cat(prefix_, key), expected == 0 ? -1 : expected);
    request.add_then()->mutable_erase()->set_key(request.conditions(0).key());
    KEELSON_ASSIGN_OR_RETURN(const TxnReply reply, Send(ctx, request));
    return Conclude(ctx, key, expected, reply);
  }

  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override {
    return std::make_unique<Cursor>(*this, feed_.Watch(std::move(prefix), after, std::move(wake)));
  }

  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override {
    const Revision seen = feed_.position();
    KEELSON_ASSIGN_OR_RETURN(const Revision current, revision_check_.Current(ctx));
    if (current < seen) feed_.NoteFork();
    KEELSON_RETURN_IF_ERROR(feed_.CheckHistory());
    return current;
  }

  absl::Status Compact(const Context& ctx, Revision revision) override {
    // The feed goes first, so that watches with nothing to read are not left behind.
    KEELSON_RETURN_IF_ERROR(CatchUp(ctx, /*fresh=*/true));
    KEELSON_RETURN_IF_ERROR(cluster_->Compact(ctx, revision));
    feed_.Forget(revision);
    return absl::OkStatus();
  }

 private:
  class Cursor final : public StorageWatch {
   public:
    Cursor(EtcdStorage& store, std::unique_ptr<StorageWatch> in_feed)
        : store_(store), in_feed_(std::move(in_feed)) {}

    absl::StatusOr<Batch> Read(const Context& ctx, const ReadOptions& options) override {
      const absl::Status caught_up = store_.CatchUp(ctx, options.fresh);
      if (const absl::Status history = store_.feed_.CheckHistory(); !history.ok()) {
        return absl::DataLossError(history.message());
      }
      KEELSON_RETURN_IF_ERROR(caught_up);
      return in_feed_->Read(ctx, options);
    }

   private:
    EtcdStorage& store_;
    const std::unique_ptr<StorageWatch> in_feed_;
  };

  // Waits until the feed has this store's own writes or, if `fresh`, everyone's.
  absl::Status CatchUp(const Context& ctx, bool fresh) {
    Revision needed = last_written_;
    if (fresh) {
      KEELSON_ASSIGN_OR_RETURN(needed, CurrentRevision(ctx));
    }
    return feed_.Await(ctx, needed, cluster_->timeout(), /*connected=*/fresh);
  }

  absl::StatusOr<Page> ReadPieces(const Context& ctx, const RangeOptions& options) {
    KEELSON_RETURN_IF_ERROR(feed_.CheckHistory());
    // etcd takes no empty key, and a lone NUL for an end means that there is none.
    const std::string nul(1, '\0');
    RangeRequest request;
    request.set_key(std::max(prefix_ + std::max(options.prefix, options.start), nul));
    request.set_end(std::max(PrefixEnd(prefix_ + options.prefix), nul));
    Page page{.revision = options.revision};
    for (std::size_t keys = kFirstPieceKeys, bytes = 1;;) {
      if (options.limit != 0) keys = std::min(keys, options.limit - page.records.size());
      request.set_limit(static_cast<std::int64_t>(keys));
      request.set_revision(page.revision);
      KEELSON_ASSIGN_OR_RETURN(RangeReply reply, cluster_->Range(ctx, request));
      if (page.revision == 0) page.revision = reply.header().revision();
      page.remaining = reply.count() - reply.found_size();
      for (KeyValue& stored : *reply.mutable_found()) {
        bytes += stored.key().size() + stored.value().size();
        page.records.push_back(TakeRecord(stored, prefix_.size()));
      }
      if (!reply.more() || reply.found().empty() || page.records.size() == options.limit) {
        return page;
      }
      request.set_key(Cat(prefix_, page.records.back()->key, nul));
      keys = std::clamp<std::size_t>(kPieceBytes * page.records.size() / bytes, 1, 10'000);
    }
  }

  absl::StatusOr<TxnReply> Send(const Context& ctx, const TxnRequest& request) {
    KEELSON_RETURN_IF_ERROR(feed_.CheckHistory());
    const Revision seen = feed_.position();
    KEELSON_ASSIGN_OR_RETURN(TxnReply reply, cluster_->Txn(ctx, request));
    if (reply.held() && reply.header().revision() <= seen) feed_.NoteFork();
    return reply;
  }

  // `put` is part of `request`.
  absl::StatusOr<TxnReply> SendWithLease(const Context& ctx, const TxnRequest& request,
                                         TxnRequest::Put& put, absl::Duration ttl) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      KEELSON_ASSIGN_OR_RETURN(const std::int64_t lease, leases_.For(ctx, ttl));
      put.set_lease(lease);
      absl::StatusOr<TxnReply> reply = Send(ctx, request);
      if (!absl::IsNotFound(reply.status())) return reply;
      leases_.Clear();
    }
    return absl::UnavailableError("etcd's leases end before they can be used");
  }

  // Returns the revision of a write, once the watches have been woken for it.
  absl::StatusOr<Revision> Conclude(const Context& ctx, std::string_view key, Revision expected,
                                    const TxnReply& reply) {
    if (!reply.held()) return MismatchError(key, KeyReadBy(reply).modified(), expected);
    const Revision revision = reply.header().revision();
    Revision last = last_written_;
    while (last < revision && !last_written_.compare_exchange_weak(last, revision)) continue;
    feed_.Await(ctx, revision, kEchoWait).IgnoreError();
    return revision;
  }

  const std::unique_ptr<Cluster> cluster_;
  const std::string prefix_;
  const std::shared_ptr<Clock> clock_;
  std::atomic<Revision> last_written_ = 0;
  Leases leases_;
  RevisionCheck revision_check_;
  Feed feed_;
  Compactor compactor_;
};

}  // namespace
}  // namespace keelson::etcd

namespace keelson {

absl::StatusOr<std::shared_ptr<Storage>> OpenEtcdStorage(const EtcdStorageOptions& options) {
  if (options.timeout <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("the etcd timeout must be positive");
  }
  if (options.compaction_interval < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("the etcd compaction interval must not be negative");
  }
  KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<etcd::Cluster> cluster, etcd::Cluster::Create(options));
  return std::make_shared<etcd::EtcdStorage>(std::move(cluster), options);
}

}  // namespace keelson
