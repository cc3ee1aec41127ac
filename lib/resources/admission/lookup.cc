// SPDX-License-Identifier: Apache-2.0
#include "resources/admission/lookup.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::resources {
namespace {

constexpr std::size_t kMaxRecentLookups = 1024;

}  // namespace

absl::Status Lookup::WithAll(const Context& ctx, const std::string& namespace_name, Judge judge) {
  return With({.ctx = ctx, .namespace_ = namespace_name}, judge);
}

absl::Status Lookup::WithNamed(const Context& ctx, const std::string& name, Judge judge) {
  if (name.empty() || !CheckPathSegmentName(name).empty()) return judge({});
  return With({.ctx = ctx, .name = name}, judge);
}

absl::Status Lookup::With(const rest::Call& call, Judge judge) {
  const auto attempt = [&](const char* version) -> absl::Status {
    KEELSON_ASSIGN_OR_RETURN(std::vector<SharedObject> versions, Read(call, version));
    if (versions.empty()) return judge({});
    KEELSON_ASSIGN_OR_RETURN(const auto decoded, Decode(call, std::move(versions)));
    return judge(decoded->objects);
  };
  return attempt("0").ok() ? absl::OkStatus() : attempt("");
}

absl::StatusOr<std::vector<SharedObject>> Lookup::Read(const rest::Call& call,
                                                       const char* version) const {
  if (call.name.empty()) {
    KEELSON_ASSIGN_OR_RETURN(rest::ListResult list,
                             store_->List(call, {.resource_version = version}));
    return std::move(list.items);
  }
  absl::StatusOr<SharedObject> object = store_->Get(call, {.resource_version = version});
  if (IsNotFound(object.status())) return std::vector<SharedObject>();
  KEELSON_RETURN_IF_ERROR(object.status());
  return std::vector{*std::move(object)};
}

absl::StatusOr<std::shared_ptr<const Lookup::Decoded>> Lookup::Decode(
    const rest::Call& call, std::vector<SharedObject> versions) {
  const std::string key = Cat(call.namespace_, "/", call.name);
  std::unique_lock lock(mutex_);
  const auto found = recent_.find(key);
  if (found != recent_.end() && found->second->versions == versions) return found->second;
  lock.unlock();

  auto decoded = std::make_shared<Decoded>();
  for (const SharedObject& version : versions) {
    KEELSON_ASSIGN_OR_RETURN(const auto object, version.object());
    decoded->objects.push_back(*object);
  }
  decoded->versions = std::move(versions);
  lock.lock();
  if (recent_.size() >= kMaxRecentLookups) recent_.clear();
  return recent_[key] = std::move(decoded);
}

}  // namespace keelson::resources
