// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "keelson/client/client.h"
#include "keelson/client/metadata_only.h"
#include "keelson/client/options.h"
#include "keelson/client/request.h"
#include "keelson/patch/patch.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/lists.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/wire.h"

namespace keelson {

template <typename T>
struct Updated {
  T object;
  // The object did not exist, and its kind is one that an update creates.
  bool created = false;
};

template <typename T>
struct Deleted {
  // As it last was if it is gone, and otherwise as it is now, with its deletionTimestamp.
  T object;
  // False while a finalizer or a grace period keeps it.
  bool gone = true;
};

template <typename T>
struct WatchEvent {
  EventType type;  // Never kError: that comes as a Status.
  T object;        // Of a bookmark, only `metadata.resourceVersion` means anything.
};

// An open watch. For one thread at a time; destroy it to stop.
class ObjectWatch {
 public:
  ObjectWatch(ObjectWatch&& other) noexcept;
  ObjectWatch& operator=(ObjectWatch&& other) noexcept;
  ~ObjectWatch();

  // Blocks until the next event. Nothing when the server has ended the watch: watch again from the
  // last version seen. Any error ends it too.
  //
  // Expired: that history is gone, so list again.
  // Unavailable: the connection broke, or went silent past the watch's time-out.
  // Cancelled, DeadlineExceeded: `ctx` ended first.
  absl::StatusOr<std::optional<WatchEvent<Object>>> Next(const Context& ctx);

 private:
  friend class ObjectApi;
  struct State;
  explicit ObjectWatch(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Api<T> for a kind that is known only at run time; see there for what each call does. Objects are
// of `kind.prototype`'s type, or Unstructured when that is null.
class ObjectApi {
 public:
  // The Kind comes from KindOf<T>(), a Scheme, or discovery.
  ObjectApi(Client client, Kind kind, std::string namespace_name = {});

  const Client& client() const { return client_; }
  const Kind& kind() const { return *kind_; }
  const std::string& namespace_name() const { return namespace_; }
  ObjectApi In(std::string namespace_name) const;

  absl::StatusOr<Object> Get(const Context& ctx, std::string_view name) const;
  absl::StatusOr<ObjectList<Object>> List(const Context& ctx,
                                          const ListOptions& options = {}) const;
  absl::StatusOr<ObjectList<Object>> ListPage(const Context& ctx, const ListOptions& options) const;
  absl::Status ForEachPage(const Context& ctx, ListOptions options,
                           absl::FunctionRef<absl::Status(ObjectList<Object>)> visit) const;
  absl::StatusOr<ObjectWatch> Watch(const Context& ctx, const WatchOptions& options = {}) const;

  absl::StatusOr<Object> Create(const Context& ctx, const Object& object,
                                const WriteOptions& options = {}) const;
  // In these four, `subresource` is empty for the object itself.
  absl::StatusOr<Updated<Object>> Update(const Context& ctx, const Object& object,
                                         const WriteOptions& options = {},
                                         std::string_view subresource = {}) const;
  absl::StatusOr<Object> Modify(const Context& ctx, std::string_view name,
                                const std::function<absl::Status(Object&)>& edit,
                                const WriteOptions& options = {},
                                std::string_view subresource = {}) const;
  absl::StatusOr<Object> Patch(const Context& ctx, std::string_view name, PatchType type,
                               const Value& patch, const WriteOptions& options = {},
                               std::string_view subresource = {}) const;
  absl::StatusOr<Object> Apply(const Context& ctx, const Object& object,
                               const ApplyOptions& options = {},
                               std::string_view subresource = {}) const;

  absl::Status Delete(const Context& ctx, std::string_view name,
                      const DeleteOptions& options = {}) const;
  absl::StatusOr<Deleted<Object>> DeleteAndGet(const Context& ctx, std::string_view name,
                                               const DeleteOptions& options = {}) const;
  absl::Status DeleteCollection(const Context& ctx, const ListOptions& which = {},
                                const DeleteOptions& options = {}) const;

  absl::StatusOr<std::int32_t> GetScale(const Context& ctx, std::string_view name) const;
  absl::Status Scale(const Context& ctx, std::string_view name, std::int32_t replicas) const;
  absl::Status Bind(const Context& ctx, std::string_view name, std::string_view node,
                    std::string_view uid = {}) const;
  absl::Status Evict(const Context& ctx, std::string_view name,
                     const DeleteOptions& options = {}) const;

 private:
  // `own_namespace` is that of the object being written.
  RequestBuilder Collection(std::string method, std::string_view own_namespace = {}) const;
  RequestBuilder Item(std::string method, std::string_view name, std::string_view subresource = {},
                      std::string_view own_namespace = {}) const;
  absl::StatusOr<Object> SendApply(const Context& ctx, const Object& object,
                                   const ApplyOptions& options, std::string_view subresource) const;
  absl::StatusOr<ApiReply> SendDelete(const Context& ctx, std::string_view name,
                                      const DeleteOptions& options) const;
  absl::Status SetBody(RequestBuilder& request, const Object& object) const;

  Client client_;
  std::shared_ptr<const Kind> kind_;
  std::string namespace_;
  Format format_;
};

}  // namespace keelson
