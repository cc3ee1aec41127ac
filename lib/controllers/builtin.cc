// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/builtin.h"

#include <memory>
#include <vector>

#include "controllers/garbage_collector.h"
#include "controllers/namespace_deleter.h"

namespace keelson {
namespace {

struct ObserverGroup final : MetadataObserver {
  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override {
    for (const auto& member : members) member->Changed(kind, metadata);
  }
  void Removed(const GroupKind& kind, const ObjectMeta& metadata) override {
    for (const auto& member : members) member->Removed(kind, metadata);
  }
  void Synced() override {
    for (const auto& member : members) member->Synced();
  }

  std::vector<std::unique_ptr<MetadataObserver>> members;
};

}  // namespace

absl::Status RunBuiltinControllers(const Context& ctx, const Client& client,
                                   const BuiltinControllerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  ObserverGroup all;
  if (options.garbage_collector) {
    all.members.push_back(std::make_unique<controllers::GarbageCollector>(client, options.workers));
  }
  if (options.namespace_deletion) {
    all.members.push_back(std::make_unique<controllers::NamespaceDeleter>(client, options.workers));
  }
  const absl::Status status =
      options.feed ? options.feed(ctx, all) : InformerFeed(client)(ctx, all);
  return ctx.done() ? absl::OkStatus() : status;
}

}  // namespace keelson
