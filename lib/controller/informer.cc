// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/informer.h"

#include <algorithm>

#include "base/activity.h"
#include "base/guarded.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "controller/cache_feed.h"
#include "controller/cache_state.h"
#include "controller/reflector.h"
#include "keelson/base/thread.h"
#include "keelson/meta/validation.h"

namespace keelson {
namespace {

// In order, and each once. Never none.
std::vector<std::string> WatchedNamespaces(const ObjectApi& api, const InformerOptions& options) {
  if (!api.kind().namespaced) return {kAllNamespaces};
  if (options.namespaces.empty()) return {api.namespace_name()};
  std::vector<std::string> names = options.namespaces;
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

absl::Status CheckInformerOptions(const ObjectApi& api, const InformerOptions& options) {
  KEELSON_RETURN_IF_ERROR(LabelSelector::Parse(options.labels).status());
  KEELSON_RETURN_IF_ERROR(FieldSelector::Parse(options.fields).status());
  for (const std::string& name : options.namespaces) {
    if (name.empty()) {
      if (WatchedNamespaces(api, options).size() == 1) continue;
      return absl::InvalidArgumentError(
          "`namespaces` has an empty name, which means all namespaces, beside others");
    }
    if (!api.kind().namespaced) {
      return absl::InvalidArgumentError("it has `namespaces`, but the kind is cluster-scoped");
    }
    if (!CheckDnsLabel(name).empty()) {
      return absl::InvalidArgumentError(
          Cat("`namespaces` has ", Quote(name), ", which cannot be the name of a namespace"));
    }
  }
  return absl::OkStatus();
}

// Follows each namespace on a thread of its own, the first on this one. One that fails ends all.
absl::Status FollowNamespaces(const Context& ctx, const ObjectApi& api,
                              const InformerOptions& options, controller::CacheState& cache,
                              const std::stop_token& ending) {
  const std::vector<std::string> names = WatchedNamespaces(api, options);
  std::stop_source failed;
  absl::Status error;  // Set by the one whose request stops `failed`.
  const auto follow = [&](const Context& own, std::size_t part) {
    const absl::Status ended = Guarded([&] {
      controller::CacheFeed feed(api.In(names[part]), options, cache, part, ending);
      return controller::Reflect(own.WithStop(failed.get_token()), options, feed);
    });
    if (ended.ok() || !failed.request_stop()) return;
    cache.SetError(part, ended);
    error = Explained(names.size() > 1 ? Cat("in the namespace ", Quote(names[part])) : "", ended);
  };
  {
    std::vector<Thread> others;
    others.reserve(names.size() - 1);
    for (std::size_t part = 1; part < names.size(); ++part) {
      others.emplace_back(ctx, [&follow, part](const Context& own) { follow(own, part); });
    }
    follow(ctx, 0);
  }
  return error;
}

}  // namespace

void DropManagedFields(Object& object) {
  if (ObjectMeta* metadata = object.mutable_metadata()) metadata->clear_managed_fields();
}

void KeepOnlyMetadata(Object& object) {
  DropManagedFields(object);
  if (auto* unstructured = object.TryAs<Unstructured>()) {
    unstructured->mutable_content() = Value::Map();
  } else if (ObjectMeta* metadata = object.mutable_metadata()) {
    ObjectMeta kept = std::move(*metadata);
    object.mutable_message()->Clear();
    *object.mutable_metadata() = std::move(kept);
  }
}

ObjectInformer::ObjectInformer(ObjectApi api, InformerOptions options)
    : api_(std::move(api)),
      options_(std::move(options)),
      cache_(std::make_shared<controller::CacheState>(
          api_.kind(), WatchedNamespaces(api_, options_), api_.client().options().logger)) {}

absl::Status ObjectInformer::Run(const Context& ctx, const std::stop_token& ending) const {
  controller::CacheState& state = *cache_.state_;
  if (!state.Open()) return absl::FailedPreconditionError("an informer can be run only once");
  const Activity::Scope scope(*api_.client().options().clock);
  absl::Status ended = CheckInformerOptions(api_, options_);
  if (ended.ok()) {
    ended = Guarded([&] { return FollowNamespaces(ctx, api_, options_, state, ending); });
  } else {
    state.SetError(0, ended);
  }
  state.Close();
  return ended;
}

}  // namespace keelson
