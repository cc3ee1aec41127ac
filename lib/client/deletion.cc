// SPDX-License-Identifier: Apache-2.0
//
// ObjectApi's ways to delete.
#include <utility>

#include "base/retry_pauses.h"
#include "base/strings.h"
#include "client/bodies.h"
#include "client/conflicts.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/object_api.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

Value DeleteOptionsJson(const DeleteOptions& options) {
  constexpr const char* kPolicies[] = {"", "Background", "Foreground", "Orphan"};
  Value json = Value::Map{{"apiVersion", "v1"}, {"kind", "DeleteOptions"}};
  if (options.propagation != DeleteOptions::Propagation::kDefault) {
    json.Ensure("propagationPolicy") = kPolicies[static_cast<int>(options.propagation)];
  }
  if (options.grace_period) {
    json.Ensure("gracePeriodSeconds") =
        absl::ToInt64Seconds(absl::Ceil(*options.grace_period, absl::Seconds(1)));
  }
  if (!options.uid.empty()) json.Ensure("preconditions").Ensure("uid") = options.uid;
  if (!options.resource_version.empty()) {
    json.Ensure("preconditions").Ensure("resourceVersion") = options.resource_version;
  }
  if (options.dry_run) json.Ensure("dryRun").mutable_array().emplace_back("All");
  return json;
}

// Whether the object that a deletion was answered with has been removed.
bool IsGone(const Context& ctx, const ObjectApi& api, std::string_view name,
            const ObjectMeta& metadata) {
  if (!metadata.has_deletion_timestamp()) return true;
  if (!metadata.finalizers().empty()) return false;
  if (metadata.has_deletion_grace_period_seconds()) {
    return metadata.deletion_grace_period_seconds() == 0;
  }
  // What keeps a Namespace is not in its metadata.
  const absl::StatusOr<Object> now = api.Get(ctx, name);
  return now.ok() ? now->metadata().uid() != metadata.uid() : IsNotFound(now.status());
}

// `last` is the version that the deletion was held to.
absl::StatusOr<Deleted<Object>> ReadDeleted(const Context& ctx, const ObjectApi& api,
                                            std::string_view name, Object last,
                                            std::string_view body) {
  if (const std::optional<meta::v1::Status> status = client_internal::ReadStatus(api, body)) {
    KEELSON_RETURN_IF_ERROR(FromApiStatus(*status));
    return Deleted<Object>{std::move(last), true};
  }
  KEELSON_ASSIGN_OR_RETURN(Object answered, client_internal::ReadObject(api, body));
  const bool gone = IsGone(ctx, api, name, answered.metadata());
  return Deleted<Object>{std::move(answered), gone};
}

}  // namespace

absl::Status ObjectApi::Delete(const Context& ctx, std::string_view name,
                               const DeleteOptions& options) const {
  return SendDelete(ctx, name, options).status();
}

absl::StatusOr<Deleted<Object>> ObjectApi::DeleteAndGet(const Context& ctx, std::string_view name,
                                                        const DeleteOptions& options) const {
  RetryPauses pauses(client_internal::kConflictBackoff);
  for (int attempt = 1;; ++attempt) {
    KEELSON_ASSIGN_OR_RETURN(Object last, Get(ctx, name));
    DeleteOptions pinned = options;
    if (pinned.uid.empty()) pinned.uid = last.metadata().uid();
    if (pinned.resource_version.empty()) {
      pinned.resource_version = last.metadata().resource_version();
    }
    const absl::StatusOr<ApiReply> reply = SendDelete(ctx, name, pinned);
    if (reply.ok()) return ReadDeleted(ctx, *this, name, std::move(last), reply->body);
    const bool callers_own =
        !options.resource_version.empty() || pinned.uid != last.metadata().uid();
    if (!IsConflict(reply.status()) || callers_own ||
        attempt == client_internal::kMaxConflictAttempts) {
      return reply.status();
    }
    KEELSON_RETURN_IF_ERROR(pauses.Sleep(ctx));
  }
}

absl::StatusOr<ApiReply> ObjectApi::SendDelete(const Context& ctx, std::string_view name,
                                               const DeleteOptions& options) const {
  return Item("DELETE", name).Body(ToJson(DeleteOptionsJson(options))).Do(ctx);
}

absl::Status ObjectApi::DeleteCollection(const Context& ctx, const ListOptions& which,
                                         const DeleteOptions& options) const {
  if (kind_->namespaced && namespace_.empty()) {
    return absl::InvalidArgumentError(Cat("a namespace is needed to DELETE ", kind_->plural));
  }
  RequestBuilder request = Collection("DELETE");
  request.Labels(which.labels).Fields(which.fields).Body(ToJson(DeleteOptionsJson(options)));
  return request.Do(ctx).status();
}

absl::Status ObjectApi::Evict(const Context& ctx, std::string_view name,
                              const DeleteOptions& options) const {
  Value eviction = Value::Map{{"apiVersion", "policy/v1"}, {"kind", "Eviction"}};
  eviction.Ensure("metadata").Ensure("name") = name;
  eviction.Ensure("deleteOptions") = DeleteOptionsJson(options);
  return Item("POST", name, "eviction").Body(ToJson(eviction)).MaxRetries(0).Do(ctx).status();
}

}  // namespace keelson
