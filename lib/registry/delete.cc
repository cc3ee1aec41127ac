// SPDX-License-Identifier: Apache-2.0
#include "registry/delete.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/strings.h"
#include "base/time_range.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "registry/failures.h"
#include "registry/read.h"

namespace keelson::registry {
namespace {

using Request = meta::v1::DeleteOptions;
using Dependents = rest::DeleteRules::Dependents;

constexpr std::string_view kOrphanFinalizer = "orphan";
constexpr std::string_view kForegroundFinalizer = "foregroundDeletion";

// The API server has checked its own requests. In a direct call, a misspelt policy must not end
// up deleting the dependents.
absl::Status CheckRequest(const Request& request) {
  const std::string& policy = request.propagation_policy();
  if (!request.has_propagation_policy() || policy == "Foreground" || policy == "Background" ||
      policy == "Orphan") {
    return absl::OkStatus();
  }
  return BadRequestError(
      Cat("propagationPolicy ", Quote(policy), " is not Foreground, Background or Orphan"));
}

absl::Status CheckPreconditions(const GroupResource& subject, const meta::v1::Preconditions& wanted,
                                const ObjectMeta& stored) {
  const auto mismatch = [&](std::string_view what, std::string_view sent, std::string_view found,
                            std::string_view fate) {
    return ConflictError(subject, stored.name(),
                         Cat("the ", what, " in the precondition (", sent, ") does not match the ",
                             what, " in record (", found, "). The object might have been ", fate));
  };
  if (wanted.has_uid() && wanted.uid() != stored.uid()) {
    return mismatch("UID", wanted.uid(), stored.uid(), "deleted and then recreated");
  }
  if (wanted.has_resource_version() && wanted.resource_version() != stored.resource_version()) {
    return mismatch("ResourceVersion", wanted.resource_version(), stored.resource_version(),
                    "modified");
  }
  return absl::OkStatus();
}

bool IsPropagationFinalizer(std::string_view finalizer) {
  return finalizer == kOrphanFinalizer || finalizer == kForegroundFinalizer;
}

// The finalizer that tells the garbage collector what to do; empty for background deletion.
std::string_view PropagationFinalizer(const Request& request, const ObjectMeta& metadata,
                                      Dependents fallback) {
  if (request.has_orphan_dependents()) return request.orphan_dependents() ? kOrphanFinalizer : "";
  if (request.propagation_policy() == "Orphan") return kOrphanFinalizer;
  if (request.propagation_policy() == "Foreground") return kForegroundFinalizer;
  if (request.has_propagation_policy()) return "";
  for (const std::string& finalizer : metadata.finalizers()) {
    if (finalizer == kOrphanFinalizer) return kOrphanFinalizer;
    if (finalizer == kForegroundFinalizer) return kForegroundFinalizer;
  }
  return fallback == Dependents::kOrphan ? kOrphanFinalizer : "";
}

void SetPropagation(const Request& request, Dependents fallback, ObjectMeta& metadata) {
  if (fallback == Dependents::kNone) return;
  const std::string_view wanted = PropagationFinalizer(request, metadata, fallback);
  auto& finalizers = *metadata.mutable_finalizers();
  const auto unwanted = [wanted](const std::string& finalizer) {
    return IsPropagationFinalizer(finalizer) && finalizer != wanted;
  };
  finalizers.erase(std::remove_if(finalizers.begin(), finalizers.end(), unwanted),
                   finalizers.end());
  if (!wanted.empty() && std::count(finalizers.begin(), finalizers.end(), wanted) == 0) {
    metadata.add_finalizers(std::string(wanted));
  }
}

// Sets the deadline `period` seconds after `start`.
void SetDeadline(std::int64_t start, std::int64_t period, ObjectMeta& metadata) {
  if (!metadata.has_deletion_timestamp() && metadata.generation() > 0 &&
      metadata.generation() < INT64_MAX) {
    metadata.set_generation(metadata.generation() + 1);
  }
  metadata.mutable_deletion_timestamp()->set_seconds(
      std::min(start + std::min(period, kLastRfc3339Second), kLastRfc3339Second));
  metadata.set_deletion_grace_period_seconds(period);
}

// Counts the new period from the first deletion, but never ends it in the past.
void ShortenGrace(std::int64_t period, std::int64_t now, ObjectMeta& metadata) {
  const std::int64_t began = metadata.deletion_timestamp().seconds() -
                             std::min(metadata.deletion_grace_period_seconds(), kLastRfc3339Second);
  SetDeadline(began, period, metadata);
  if (metadata.deletion_timestamp().seconds() >= now) return;
  metadata.mutable_deletion_timestamp()->set_seconds(now);
  metadata.set_deletion_grace_period_seconds(std::min<std::int64_t>(period, 1));
}

std::int64_t NonNegativePeriod(std::int64_t period) { return period < 0 ? 1 : period; }

// What a deletion does in storage. With both, watchers see the marks before the removal.
struct Plan {
  bool store = false;
  bool remove = false;
};

std::optional<std::int64_t> RequestedPeriod(const Request& request) {
  if (!request.has_grace_period_seconds()) return std::nullopt;
  return NonNegativePeriod(request.grace_period_seconds());
}

// Whether an earlier deletion has left this one nothing to do.
bool IsUnderWay(const rest::DeleteRules& rules, const Request& request, const Object& object) {
  const ObjectMeta& metadata = object.metadata();
  if (!metadata.has_deletion_timestamp()) return false;
  if (rules.mark && rules.holds && rules.holds(object)) return true;
  const std::int64_t period = NonNegativePeriod(metadata.deletion_grace_period_seconds());
  return rules.grace_period && period != 0 && RequestedPeriod(request).value_or(period) >= period;
}

// The request as Kubernetes shows it to admission.
Request Completed(const rest::DeleteRules& rules, Request request, const Object& object) {
  if (rules.mark) request.mutable_preconditions()->set_uid(object.metadata().uid());
  if (rules.grace_period && !object.metadata().has_deletion_timestamp()) {
    request.set_grace_period_seconds(
        NonNegativePeriod(rules.grace_period(object, RequestedPeriod(request))));
  }
  return request;
}

// Puts the marks of a deletion, which is not under way, on `object`.
Plan PlanDeletion(const rest::DeleteRules& rules, const Request& request, std::int64_t now,
                  Object& object) {
  ObjectMeta& metadata = *object.mutable_metadata();
  const bool first = !metadata.has_deletion_timestamp();
  if (rules.mark && first) {
    metadata.mutable_deletion_timestamp()->set_seconds(now);
    SetPropagation(request, rules.dependents, metadata);
    rules.mark(object);
    return {.store = true};
  }
  const bool held = rules.holds && rules.holds(object);
  const std::optional<std::int64_t> requested = RequestedPeriod(request);
  const bool graceful =
      rules.grace_period && (first || metadata.deletion_grace_period_seconds() != 0);
  if (graceful && first) {
    SetDeadline(now, NonNegativePeriod(rules.grace_period(object, requested)), metadata);
  } else if (graceful) {
    ShortenGrace(requested.value_or(0), now, metadata);
  }

  SetPropagation(request, rules.dependents, metadata);
  const bool kept = held || !metadata.finalizers().empty();
  if (graceful) {
    return {.store = true, .remove = !kept && metadata.deletion_grace_period_seconds() == 0};
  }
  if (!kept) return {.remove = true};
  SetDeadline(first ? now : std::min(now, metadata.deletion_timestamp().seconds()), 0, metadata);
  return {.store = true};
}

SharedObject SuccessStatus(const GroupResource& resource, const ObjectMeta& metadata) {
  meta::v1::Status status;
  status.set_status("Success");
  meta::v1::StatusDetails& details = *status.mutable_details();
  details.set_name(metadata.name());
  details.set_group(resource.group);
  details.set_kind(resource.resource);
  details.set_uid(metadata.uid());
  return SharedObject(Object(std::move(status)));
}

// One request to delete one object, through all its attempts.
class Deletion {
 public:
  Deletion(const Backend& backend, const rest::Call& call, std::string key,
           const rest::DeleteOptions& options)
      : backend_(backend),
        rules_(backend.strategy().deletion),
        call_(call),
        options_(options),
        transaction_(backend, call, std::move(key), options.dry_run) {}

  absl::StatusOr<rest::DeleteResult> Run() {
    KEELSON_RETURN_IF_ERROR(transaction_.Run([this] { return Attempt(); }));
    return std::move(result_);
  }

 private:
  absl::Status Attempt() {
    const Entry* current = transaction_.current();
    // Someone else removed what an earlier attempt had marked; its name may be in use again.
    if (marked_ != 0 && (current == nullptr || current->record()->created != marked_)) {
      return absl::OkStatus();
    }
    if (current == nullptr) return NotFoundError(ResourceOf(backend_.kind(), call_), call_.name);
    KEELSON_ASSIGN_OR_RETURN(Object object, transaction_.Read());
    KEELSON_RETURN_IF_ERROR(Check(object));
    if (IsUnderWay(rules_, options_.request, object)) {
      result_ = {.reply = current->object()};
      return absl::OkStatus();
    }
    KEELSON_RETURN_IF_ERROR(Admit(object));

    const std::int64_t now = absl::ToUnixSeconds(backend_.clock->Now());
    const Plan plan = PlanDeletion(rules_, options_.request, now, object);
    result_ = {.reply = current->object(), .removed = plan.remove};
    if (plan.store) {
      absl::StatusOr<SharedObject> marked = transaction_.Put(object);
      // A full storage has no room for marks, and needs the removal all the more.
      if (plan.remove && IsStorageFull(marked.status())) return Remove(object);
      KEELSON_ASSIGN_OR_RETURN(result_.reply, std::move(marked));
    }
    if (!plan.remove) return absl::OkStatus();
    if (plan.store && !options_.dry_run) marked_ = transaction_.current()->record()->created;
    return Remove(object);
  }

  absl::Status Check(const Object& object) const {
    // Kubernetes names the kind here, except for resources with a marking step of their own.
    const Kind& kind = backend_.kind();
    const GroupResource subject{kind.gvk.group, rules_.mark ? kind.plural : kind.gvk.kind};
    KEELSON_RETURN_IF_ERROR(
        CheckPreconditions(subject, options_.request.preconditions(), object.metadata()));
    return rules_.check ? rules_.check(call_, object, options_.request) : absl::OkStatus();
  }

  absl::Status Admit(const Object& object) const {
    if (!options_.check) return absl::OkStatus();
    if (options_.before_check) options_.before_check(Completed(rules_, options_.request, object));
    return options_.check(nullptr, &object);
  }

  absl::Status Remove(const Object& object) {
    if (!rules_.return_object) {
      result_.reply = SuccessStatus(ResourceOf(backend_.kind(), call_), object.metadata());
    }
    KEELSON_ASSIGN_OR_RETURN(const Revision revision, transaction_.Remove(object));
    if (rules_.return_object && !options_.dry_run) {
      result_.reply = backend_.stored().Share(transaction_.current()->record(), revision);
    }
    return absl::OkStatus();
  }

  const Backend& backend_;
  const rest::DeleteRules& rules_;
  const rest::Call& call_;
  const rest::DeleteOptions& options_;
  Transaction transaction_;
  rest::DeleteResult result_;
  Revision marked_ = 0;  // The creation index of the object that this request marked for removal.
};

}  // namespace

absl::StatusOr<rest::DeleteResult> DeleteObject(const Backend& backend, const rest::Call& call,
                                                const rest::DeleteOptions& options) {
  KEELSON_RETURN_IF_ERROR(CheckRequest(options.request));
  KEELSON_ASSIGN_OR_RETURN(std::string key, backend.stored().KeyFor(call));
  return Deletion(backend, call, std::move(key), options).Run();
}

absl::StatusOr<rest::ListResult> DeleteMatching(const Backend& backend, const rest::Call& call,
                                                const rest::ListOptions& which,
                                                const rest::DeleteOptions& options) {
  KEELSON_RETURN_IF_ERROR(CheckRequest(options.request));
  KEELSON_ASSIGN_OR_RETURN(const Listing listing,
                           ListEntries(*backend.cache, backend.version, call, which));
  rest::ListResult matched = listing.ToResult();
  if (const VersionPtr& version = backend.version) {
    KEELSON_RETURN_IF_ERROR(version->converter.Prepare(call.ctx, matched.items, version->kind.gvk));
  }
  rest::Call each = call;
  for (const EntryPtr& entry : listing.entries) {
    const std::string& key = entry->record()->key;
    const StoredKind::Names names = backend.stored().Split(key);
    each.namespace_ = names.namespace_;
    each.name = names.name;
    absl::Status status = Deletion(backend, each, key, options).Run().status();
    if (!status.ok() && !IsNotFound(status)) return status;
  }
  return matched;
}

bool CompletesDeletion(const rest::DeleteRules& rules, const Object& object, const Object& old) {
  return old.metadata().has_deletion_timestamp() &&
         old.metadata().deletion_grace_period_seconds() == 0 &&
         object.metadata().finalizers().empty() && !(rules.holds && rules.holds(object));
}

}  // namespace keelson::registry
