// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/client/object_api.h"
#include "keelson/meta/errors.h"

namespace keelson {

// An open watch on objects of type T; see ObjectWatch.
template <ApiType T>
class Watch {
 public:
  explicit Watch(ObjectWatch untyped) : untyped_(std::move(untyped)) {}

  absl::StatusOr<std::optional<WatchEvent<T>>> Next(const Context& ctx) {
    KEELSON_ASSIGN_OR_RETURN(auto event, untyped_.Next(ctx));
    if (!event) return std::nullopt;
    return WatchEvent<T>{event->type, std::move(event->object.template As<T>())};
  }

 private:
  ObjectWatch untyped_;
};

// The objects of one kind, in one namespace or, with none given, in all. Without a namespace, a
// write goes to its object's own, and a call that takes only a name fails for a namespaced kind.
//
// Every call blocks, and asks the server. Errors are those of keelson/meta/errors.h, and:
//   Unavailable: the server could not be reached, and nothing was changed.
//   Unknown: a write may or may not have happened. Read to find out.
//   Cancelled, DeadlineExceeded: `ctx` ended first; a write may still have happened.
//
// A copyable, thread-safe handle.
template <ApiType T>
class Api {
 public:
  explicit Api(Client client, std::string namespace_name = {})
    requires MessageType<T>
      : untyped_(std::move(client), KindOf<T>(), std::move(namespace_name)) {}
  // For Unstructured, with a kind from discovery; or for a message that also serves another kind or
  // version than the one it declares.
  Api(Client client, Kind kind, std::string namespace_name = {})
      : untyped_(std::move(client), OfThisType(std::move(kind)), std::move(namespace_name)) {}

  Api In(std::string namespace_name) const { return Api(untyped_.In(std::move(namespace_name))); }
  // The same objects without their content; see MetadataOf.
  Api<PartialObjectMetadata> Metadata() const {
    return {untyped_.client(), MetadataOf(untyped_.kind()), untyped_.namespace_name()};
  }
  const ObjectApi& untyped() const { return untyped_; }

  absl::StatusOr<T> Get(const Context& ctx, std::string_view name) const {
    return Typed(untyped_.Get(ctx, name));
  }
  // All of them, from one snapshot, fetched in pages.
  absl::StatusOr<ObjectList<T>> List(const Context& ctx, const ListOptions& options = {}) const {
    return Typed(untyped_.List(ctx, options));
  }
  // One page. Expired: the snapshot is gone, so start again.
  absl::StatusOr<ObjectList<T>> ListPage(const Context& ctx, const ListOptions& options) const {
    return Typed(untyped_.ListPage(ctx, options));
  }
  // Each page in turn, so that the list is never whole in memory. It stops at the first error: one
  // of ListPage's or of `visit`'s, or that the server's pages would never end.
  absl::Status ForEachPage(const Context& ctx, const ListOptions& options,
                           absl::FunctionRef<absl::Status(ObjectList<T>)> visit) const {
    return untyped_.ForEachPage(
        ctx, options, [visit](ObjectList<Object> page) { return visit(*Typed(std::move(page))); });
  }
  // `ctx` bounds only the opening. For a watch that resumes by itself, use an informer.
  absl::StatusOr<keelson::Watch<T>> Watch(const Context& ctx,
                                          const WatchOptions& options = {}) const {
    KEELSON_ASSIGN_OR_RETURN(ObjectWatch watch, untyped_.Watch(ctx, options));
    return keelson::Watch<T>(std::move(watch));
  }

  absl::StatusOr<T> Create(const Context& ctx, T object, const WriteOptions& options = {}) const {
    return Typed(untyped_.Create(ctx, std::move(object), options));
  }
  // Conflict: the object has changed since its `resourceVersion` was read.
  absl::StatusOr<Updated<T>> Update(const Context& ctx, T object,
                                    const WriteOptions& options = {}) const {
    KEELSON_ASSIGN_OR_RETURN(auto updated, untyped_.Update(ctx, std::move(object), options));
    return Updated<T>{std::move(updated.object.template As<T>()), updated.created};
  }
  absl::StatusOr<T> UpdateStatus(const Context& ctx, T object,
                                 const WriteOptions& options = {}) const {
    KEELSON_ASSIGN_OR_RETURN(auto updated,
                             untyped_.Update(ctx, std::move(object), options, "status"));
    return std::move(updated.object.template As<T>());
  }

  // Reads, edits and updates, and starts again on a conflict, a bounded number of times. Writes
  // nothing if `edit` changes nothing, or fails.
  absl::StatusOr<T> Modify(const Context& ctx, std::string_view name,
                           const std::function<absl::Status(T&)>& edit,
                           const WriteOptions& options = {}) const {
    return Typed(untyped_.Modify(ctx, name, Untyped(edit), options));
  }
  absl::StatusOr<T> ModifyStatus(const Context& ctx, std::string_view name,
                                 const std::function<absl::Status(T&)>& edit,
                                 const WriteOptions& options = {}) const {
    return Typed(untyped_.Modify(ctx, name, Untyped(edit), options, "status"));
  }

  absl::StatusOr<T> Patch(const Context& ctx, std::string_view name, PatchType type,
                          const Value& patch, const WriteOptions& options = {}) const {
    return Typed(untyped_.Patch(ctx, name, type, patch, options));
  }
  absl::StatusOr<T> PatchStatus(const Context& ctx, std::string_view name, PatchType type,
                                const Value& patch, const WriteOptions& options = {}) const {
    return Typed(untyped_.Patch(ctx, name, type, patch, options, "status"));
  }

  // Server-side apply, which creates the object if need be. The manager comes to own exactly the
  // fields that are set in `object`, and those that it owned before and leaves out are removed.
  absl::StatusOr<T> Apply(const Context& ctx, T object, const ApplyOptions& options = {}) const {
    return Typed(untyped_.Apply(ctx, std::move(object), options));
  }
  // With a uid in `object`, it reads first. Conflict: another object has taken the name.
  absl::StatusOr<T> ApplyStatus(const Context& ctx, T object,
                                const ApplyOptions& options = {}) const {
    return Typed(untyped_.Apply(ctx, std::move(object), options, "status"));
  }

  // Success means that deletion has begun: a grace period or a finalizer may keep the object.
  absl::Status Delete(const Context& ctx, std::string_view name,
                      const DeleteOptions& options = {}) const {
    return untyped_.Delete(ctx, name, options);
  }
  // Also gives the object, and whether it is gone. For most kinds a server answers with a Status
  // alone, so this reads first, which needs the right to `get`, and deletes only that version.
  //
  // Conflict: a precondition does not hold, or the object changed before each of 20 attempts.
  absl::StatusOr<Deleted<T>> DeleteAndGet(const Context& ctx, std::string_view name,
                                          const DeleteOptions& options = {}) const {
    KEELSON_ASSIGN_OR_RETURN(auto deleted, untyped_.DeleteAndGet(ctx, name, options));
    return Deleted<T>{std::move(deleted.object.template As<T>()), deleted.gone};
  }
  absl::Status DeleteCollection(const Context& ctx, const ListOptions& which = {},
                                const DeleteOptions& options = {}) const {
    return untyped_.DeleteCollection(ctx, which, options);
  }

  // The replicas that are asked for, through the `scale` subresource.
  absl::StatusOr<std::int32_t> GetScale(const Context& ctx, std::string_view name) const {
    return untyped_.GetScale(ctx, name);
  }
  absl::Status Scale(const Context& ctx, std::string_view name, std::int32_t replicas) const {
    return untyped_.Scale(ctx, name, replicas);
  }
  // Conflict: it has a node already, or `uid` is given and is not the pod's.
  absl::Status Bind(const Context& ctx, std::string_view name, std::string_view node,
                    std::string_view uid = {}) const {
    return untyped_.Bind(ctx, name, node, uid);
  }
  // TooManyRequests: a disruption budget does not allow it now. That is not retried.
  absl::Status Evict(const Context& ctx, std::string_view name,
                     const DeleteOptions& options = {}) const {
    return untyped_.Evict(ctx, name, options);
  }

 private:
  explicit Api(ObjectApi untyped) : untyped_(std::move(untyped)) {}

  static Kind OfThisType(Kind kind) {
    kind.prototype = nullptr;
    if constexpr (MessageType<T>) kind.prototype = &T::default_instance();
    return kind;
  }
  static auto Untyped(const std::function<absl::Status(T&)>& edit) {
    return [&edit](Object& object) { return edit(object.As<T>()); };
  }
  static absl::StatusOr<T> Typed(absl::StatusOr<Object> object) {
    if (!object.ok()) return std::move(object).status();
    return std::move(object->As<T>());
  }
  static absl::StatusOr<ObjectList<T>> Typed(absl::StatusOr<ObjectList<Object>> list) {
    if (!list.ok()) return std::move(list).status();
    ObjectList<T> typed{{}, std::move(list->resource_version), std::move(list->continue_token)};
    typed.items.reserve(list->items.size());
    for (Object& item : list->items) typed.items.push_back(std::move(item.As<T>()));
    return typed;
  }

  ObjectApi untyped_;
};

}  // namespace keelson
