// SPDX-License-Identifier: Apache-2.0
#include "controller/webhooks/admission.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "controller/webhooks/edit_tracker.h"
#include "controller/webhooks/json_diff.h"
#include "controller/webhooks/review.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/encoding.h"

namespace keelson::webhooks {
namespace {

using Operation = WebhookRequest::Operation;

std::vector<std::string> StringsIn(const Value& list) {
  std::vector<std::string> strings;
  for (const Value& item : list.as_array()) strings.push_back(item.as_string());
  return strings;
}

User UserIn(const Value& info) {
  User user{.name = info["username"].as_string(),
            .uid = info["uid"].as_string(),
            .groups = StringsIn(info["groups"])};
  for (const auto& [key, values] : info["extra"].as_map()) user.extra[key] = StringsIn(values);
  return user;
}

absl::StatusOr<Operation> OperationIn(const Value& request) {
  const std::string& name = request["operation"].as_string();
  if (name == "CREATE") return Operation::kCreate;
  if (name == "UPDATE") return Operation::kUpdate;
  if (name == "DELETE") return Operation::kDelete;
  return BadRequestError(Cat("request.operation must be CREATE, UPDATE or DELETE, not ",
                             Abbreviate(ToJson(request["operation"]))));
}

absl::Status CheckRequestKind(const Value& request, const GroupVersionKind& served) {
  const Value& kind = request["kind"];
  const GroupVersionKind asked{kind["group"].as_string(), kind["version"].as_string(),
                               kind["kind"].as_string()};
  if (asked == served) return absl::OkStatus();
  return BadRequestError(Cat("request.kind must be ", Quote(served.ToString()), ", not ",
                             Quote(Abbreviate(asked.ToString()))));
}

Value WithoutBookkeeping(Value object) {
  for (const char* key : {"finalizers", "generation", "managedFields", "resourceVersion"}) {
    object.Ensure("metadata").mutable_map().Erase(key);
  }
  return object;
}

// Whether an update does nothing but take finalizers from an object that is being deleted.
bool OnlyReleases(const Value& object, const Value& old, const Kind& kind) {
  if (!object.is_map() || old["metadata"]["deletionTimestamp"].is_null()) return false;
  const Value::Array& held = old["metadata"]["finalizers"].as_array();
  for (const Value& finalizer : object["metadata"]["finalizers"].as_array()) {
    if (std::find(held.begin(), held.end(), finalizer) == held.end()) return false;
  }
  const Value after = WithoutBookkeeping(object);
  const Value before = WithoutBookkeeping(old);
  if (after == before) return true;
  // A typed client spells zeros in its own way.
  const absl::StatusOr<Object> typed_after = ReadReviewObject(after, kind, "");
  const absl::StatusOr<Object> typed_before = ReadReviewObject(before, kind, "");
  return typed_after.ok() && typed_before.ok() && Equal(*typed_after, *typed_before);
}

// One review's way through a webhook.
class Admitter {
 public:
  Admitter(const Context& ctx, const ObjectWebhook& webhook, const Value& asked,
           const Logger& logger)
      : webhook_(webhook),
        asked_(asked),
        logger_(logger),
        request_{.ctx = ctx,
                 .key = {asked["namespace"].as_string(), asked["name"].as_string()},
                 .subresource = asked["subResource"].as_string(),
                 .user = UserIn(asked["userInfo"]),
                 .dry_run = asked["dryRun"].as_bool()} {}

  Value Respond(Phase phase) {
    const absl::Status verdict = Judge(phase);
    Value response = Value::Map{{"allowed", verdict.ok()}};
    if (!verdict.ok()) response.Ensure("status") = ToValue(ToApiStatus(verdict));
    if (!patch_.as_array().empty()) {
      response.Ensure("patchType") = "JSONPatch";
      response.Ensure("patch") = absl::Base64Escape(ToJson(patch_));
    }
    for (const std::string& warning : request_.warnings) {
      response.Ensure("warnings").mutable_array().emplace_back(warning);
    }
    return response;
  }

 private:
  absl::Status Judge(Phase phase) {
    absl::Status read = Read();
    request_.ctx = request_.ctx.WithLogger(logger_.With(
        {{"kind", webhook_.kind.gvk.kind}, {"key", Abbreviate(request_.key.ToString())}}));
    if (releases_ && (phase == Phase::kMutate || !read.ok())) return absl::OkStatus();
    if (!read.ok()) {
      Log(LogLevel::kWarning, "cannot judge a review", ToStd(read.message()));
      return read;
    }
    if (request_.operation == Operation::kDelete) {
      if (phase == Phase::kMutate || !webhook_.validate_delete) return absl::OkStatus();
      return Call("validate_delete", [&] { return webhook_.validate_delete(old_, request_); });
    }
    if (phase == Phase::kMutate) return Default();
    return webhook_.validate ? Validate() : absl::OkStatus();
  }

  absl::Status Read() {
    const Kind& kind = webhook_.kind;
    KEELSON_RETURN_IF_ERROR(CheckRequestKind(asked_, kind.gvk));
    KEELSON_ASSIGN_OR_RETURN(request_.operation, OperationIn(asked_));
    releases_ = request_.operation == Operation::kUpdate &&
                OnlyReleases(asked_["object"], asked_["oldObject"], kind);
    if (request_.operation != Operation::kDelete) {
      KEELSON_ASSIGN_OR_RETURN(object_, ReadReviewObject(asked_["object"], kind, "request.object"));
    }
    if (request_.operation != Operation::kCreate) {
      KEELSON_ASSIGN_OR_RETURN(old_,
                               ReadReviewObject(asked_["oldObject"], kind, "request.oldObject"));
    }
    // The request of a collection's deletion has no name.
    if (request_.key.name.empty()) {
      request_.key.name = (object_.empty() ? old_ : object_).metadata().name();
    }
    return absl::OkStatus();
  }

  absl::Status Default() {
    const EditTracker tracker(asked_["object"], object_);
    KEELSON_RETURN_IF_ERROR(
        Call("defaults", [&] { return webhook_.defaults(object_, old(), request_); }));
    patch_ = JsonPatchBetween(asked_["object"], tracker.Edited());
    return absl::OkStatus();
  }

  absl::Status Validate() {
    FieldErrors errors;
    absl::Status status =
        Call("validate", [&] { return webhook_.validate(object_, old(), errors, request_); });
    if (releases_ && !(status.ok() && errors.empty())) ForgiveOldFaults(status, errors);
    if (!status.ok() || errors.empty()) return status;
    return InvalidError(webhook_.kind.gvk.group_kind(), object_.metadata().name(), errors);
  }

  // What remains is about the removal itself, as when not everyone may remove a finalizer.
  void ForgiveOldFaults(absl::Status& status, FieldErrors& errors) const {
    WebhookRequest unheard = request_;
    FieldErrors old_errors;
    const absl::Status old_status =
        Call("validate", [&] { return webhook_.validate(old_, &old_, old_errors, unheard); });
    if (status.code() == old_status.code()) status = absl::OkStatus();
    FieldErrors remaining;
    for (const FieldError& error : errors) {
      const auto same = [&](const FieldError& was) {
        return was.type == error.type && was.field == error.field;
      };
      if (std::none_of(old_errors.begin(), old_errors.end(), same)) remaining.Add(error);
    }
    errors = std::move(remaining);
  }

  absl::Status Call(std::string_view name, absl::FunctionRef<absl::Status()> hook) const {
    const auto thrown = [&](const std::string& description) {
      Log(LogLevel::kError, Cat("a webhook's `", name, "` threw"), description);
      return InternalError(Cat("the webhook's `", name, "` threw an exception: see its log"));
    };
    return Guarded(thrown, hook);
  }

  void Log(LogLevel level, std::string_view message, std::string_view cause) const {
    request_.ctx.logger().Log(level, message, {{"error", cause}});
  }

  const Object* old() const { return old_.empty() ? nullptr : &old_; }

  const ObjectWebhook& webhook_;
  const Value& asked_;
  const Logger& logger_;
  WebhookRequest request_;
  Object object_;
  Object old_;
  bool releases_ = false;
  Value patch_;
};

}  // namespace

Value Admit(const Context& ctx, const ObjectWebhook& webhook, Phase phase, const Value& request,
            const Logger& logger) {
  return Admitter(ctx, webhook, request, logger).Respond(phase);
}

}  // namespace keelson::webhooks
