// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/errors.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/cord.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "meta/status_text.h"

namespace keelson {
namespace {

constexpr char kStatusPayload[] = "keelson/status";

struct ReasonFacts {
  Reason reason;
  std::string_view name;
  int http_code;
  absl::StatusCode code;
};

// Where rows share an HTTP code or a status code, the first is the one that the code stands for.
constexpr std::array<ReasonFacts, 19> kReasons = {{
    {Reason::kBadRequest, "BadRequest", 400, absl::StatusCode::kInvalidArgument},
    {Reason::kUnauthorized, "Unauthorized", 401, absl::StatusCode::kUnauthenticated},
    {Reason::kForbidden, "Forbidden", 403, absl::StatusCode::kPermissionDenied},
    {Reason::kNotFound, "NotFound", 404, absl::StatusCode::kNotFound},
    {Reason::kMethodNotAllowed, "MethodNotAllowed", 405, absl::StatusCode::kUnimplemented},
    {Reason::kNotAcceptable, "NotAcceptable", 406, absl::StatusCode::kInvalidArgument},
    {Reason::kConflict, "Conflict", 409, absl::StatusCode::kAborted},
    {Reason::kAlreadyExists, "AlreadyExists", 409, absl::StatusCode::kAlreadyExists},
    {Reason::kExpired, "Expired", 410, absl::StatusCode::kFailedPrecondition},
    {Reason::kGone, "Gone", 410, absl::StatusCode::kFailedPrecondition},
    {Reason::kRequestEntityTooLarge, "RequestEntityTooLarge", 413,
     absl::StatusCode::kInvalidArgument},
    {Reason::kUnsupportedMediaType, "UnsupportedMediaType", 415,
     absl::StatusCode::kInvalidArgument},
    {Reason::kInvalid, "Invalid", 422, absl::StatusCode::kInvalidArgument},
    {Reason::kTooManyRequests, "TooManyRequests", 429, absl::StatusCode::kResourceExhausted},
    {Reason::kInternalError, "InternalError", 500, absl::StatusCode::kInternal},
    {Reason::kServiceUnavailable, "ServiceUnavailable", 503, absl::StatusCode::kUnavailable},
    {Reason::kServerTimeout, "ServerTimeout", 500, absl::StatusCode::kUnavailable},
    {Reason::kTimeout, "Timeout", 504, absl::StatusCode::kDeadlineExceeded},
    {Reason::kUnknown, "", 500, absl::StatusCode::kUnknown},
}};

// The first row with `value` in `column`, or else the row of kUnknown.
template <typename T>
const ReasonFacts& FindReason(T ReasonFacts::* column, const T& value) {
  return *std::ranges::find(kReasons.begin(), kReasons.end() - 1, value, column);
}

Reason ReasonOfCode(absl::StatusCode code) {
  if (code == absl::StatusCode::kFailedPrecondition || code == absl::StatusCode::kOutOfRange) {
    return Reason::kBadRequest;
  }
  if (code == absl::StatusCode::kCancelled) return Reason::kServiceUnavailable;
  const Reason reason = FindReason(&ReasonFacts::code, code).reason;
  return reason == Reason::kUnknown ? Reason::kInternalError : reason;
}

// A reason that is absent or new is told by the HTTP code.
const ReasonFacts& FactsOf(std::string_view name, int http_code) {
  if (name == "TryAgainLater") return FindReason(&ReasonFacts::reason, Reason::kServerTimeout);
  const ReasonFacts& named = FindReason(&ReasonFacts::name, name);
  return named.reason != Reason::kUnknown ? named : FindReason(&ReasonFacts::http_code, http_code);
}

meta::v1::Status Failure(Reason reason, std::string_view message) {
  const ReasonFacts& facts = FindReason(&ReasonFacts::reason, reason);
  meta::v1::Status status;
  status.set_status("Failure");
  status.set_message(RepairUtf8(message));
  status.set_reason(std::string(facts.name));
  status.set_code(facts.http_code);
  return status;
}

meta::v1::StatusDetails DetailsOf(const std::string& group, const std::string& kind,
                                  std::string_view name) {
  meta::v1::StatusDetails details;
  details.set_group(RepairUtf8(group));
  details.set_kind(RepairUtf8(kind));
  details.set_name(RepairUtf8(name));
  return details;
}

absl::Status DetailedError(Reason reason, std::string_view message,
                           meta::v1::StatusDetails details) {
  meta::v1::Status status = Failure(reason, message);
  *status.mutable_details() = std::move(details);
  return FromApiStatus(status);
}

absl::Status ObjectError(Reason reason, const GroupResource& resource, std::string_view name,
                         std::string_view message) {
  return DetailedError(reason, message, DetailsOf(resource.group, resource.resource, name));
}

absl::Status RetryError(Reason reason, std::string_view message, int retry_after_seconds,
                        meta::v1::StatusDetails details = {}) {
  details.set_retry_after_seconds(retry_after_seconds);
  return DetailedError(reason, message, std::move(details));
}

// As in `deployments.apps "web"`.
template <typename Type>
std::string NameObject(const Type& type, std::string_view name) {
  return Cat(type.ToString(), " ", Quote(Abbreviate(name)));
}

// Each distinct error once; in brackets when there are several.
std::string JoinFieldErrors(const FieldErrors& errors) {
  absl::flat_hash_set<std::string> seen;
  std::string joined;
  for (const FieldError& error : errors) {
    const auto [text, is_new] = seen.insert(error.ToString());
    if (is_new) Append(joined, joined.empty() ? "" : ", ", *text);
  }
  if (errors.size() == FieldErrors::kMaxSize) joined += ", and perhaps more";
  return seen.size() > 1 ? Cat("[", joined, "]") : joined;
}

}  // namespace

std::string_view ReasonName(Reason reason) { return FindReason(&ReasonFacts::reason, reason).name; }

absl::Status MakeError(Reason reason, std::string_view message) {
  return FromApiStatus(Failure(reason, message));
}

absl::Status BadRequestError(std::string_view message) {
  return MakeError(Reason::kBadRequest, message);
}

absl::Status NotFoundError(const GroupResource& resource, std::string_view name) {
  return ObjectError(Reason::kNotFound, resource, name,
                     Cat(NameObject(resource, name), " not found"));
}

absl::Status AlreadyExistsError(const GroupResource& resource, std::string_view name) {
  return ObjectError(Reason::kAlreadyExists, resource, name,
                     Cat(NameObject(resource, name), " already exists"));
}

absl::Status ConflictError(const GroupResource& resource, std::string_view name,
                           std::string_view why) {
  return ObjectError(
      Reason::kConflict, resource, name,
      Cat("Operation cannot be fulfilled on ", NameObject(resource, name), ": ", why));
}

absl::Status ForbiddenError(const GroupResource& resource, std::string_view name,
                            std::string_view why) {
  std::string subject = name.empty() ? resource.ToString() : NameObject(resource, name);
  if (!subject.empty()) subject += " is ";
  return ObjectError(Reason::kForbidden, resource, name, Cat(subject, "forbidden: ", why));
}

absl::Status InvalidError(const GroupKind& kind, std::string_view name, const FieldErrors& errors) {
  meta::v1::StatusDetails details = DetailsOf(kind.group, kind.kind, name);
  for (const FieldError& error : errors) {
    meta::v1::StatusCause& cause = *details.add_causes();
    cause.set_reason(std::string(error.reason()));
    cause.set_message(RepairUtf8(error.message));
    cause.set_field(RepairUtf8(error.field));
  }
  return DetailedError(Reason::kInvalid,
                       Cat(NameObject(kind, name), " is invalid", errors.empty() ? "" : ": ",
                           JoinFieldErrors(errors)),
                       std::move(details));
}

absl::Status MethodNotAllowedError(const GroupResource& resource, std::string_view verb) {
  return ObjectError(
      Reason::kMethodNotAllowed, resource, "",
      Cat(verb, " is not supported on resources of kind ", Quote(resource.ToString())));
}

absl::Status TooManyRequestsError(std::string_view message, int retry_after_seconds) {
  return RetryError(Reason::kTooManyRequests, message, retry_after_seconds);
}

absl::Status ServerTimeoutError(const GroupResource& resource, std::string_view verb,
                                int retry_after_seconds) {
  return RetryError(Reason::kServerTimeout,
                    Cat("The ", verb, " operation against ", resource.ToString(),
                        " could not be completed at this time, please try again."),
                    retry_after_seconds, DetailsOf(resource.group, resource.resource, verb));
}

absl::Status TimeoutError(std::string_view message, int retry_after_seconds) {
  return RetryError(Reason::kTimeout, Cat("Timeout: ", message), retry_after_seconds);
}

absl::Status InternalError(std::string_view message) {
  meta::v1::StatusDetails details;
  details.add_causes()->set_message(RepairUtf8(message));
  return DetailedError(Reason::kInternalError, Cat("Internal error occurred: ", message),
                       std::move(details));
}

absl::Status FromApiStatus(const meta::v1::Status& status) {
  if (status.status() == "Success") return absl::OkStatus();
  absl::Status error(FactsOf(status.reason(), status.code()).code, status.message());
  // From a view: clang 19 and g++ give the constructor that takes a string different symbols.
  error.SetPayload(kStatusPayload, absl::Cord(ToAbsl(status_text::Write(status))));
  return error;
}

meta::v1::Status ToApiStatus(const absl::Status& error) {
  if (error.ok()) {
    meta::v1::Status success;
    success.set_status("Success");
    success.set_code(200);
    return success;
  }
  auto payload = error.GetPayload(kStatusPayload);
  if (!payload) return Failure(ReasonOfCode(error.code()), ToStd(error.message()));
  meta::v1::Status status = status_text::Read(ToStd(payload->Flatten()));
  status.set_message(std::string(error.message()));
  return status;
}

Reason ReasonOf(const absl::Status& error) {
  if (error.ok()) return Reason::kUnknown;
  auto payload = error.GetPayload(kStatusPayload);
  if (!payload) return ReasonOfCode(error.code());
  const status_text::Head head = status_text::ReadHead(ToStd(payload->Flatten()));
  return FactsOf(head.reason, head.code).reason;
}

bool IsBadRequest(const absl::Status& error) { return ReasonOf(error) == Reason::kBadRequest; }
bool IsUnauthorized(const absl::Status& error) { return ReasonOf(error) == Reason::kUnauthorized; }
bool IsForbidden(const absl::Status& error) { return ReasonOf(error) == Reason::kForbidden; }
bool IsConflict(const absl::Status& error) { return ReasonOf(error) == Reason::kConflict; }
bool IsInvalid(const absl::Status& error) { return ReasonOf(error) == Reason::kInvalid; }

bool IsExpired(const absl::Status& error) {
  const Reason reason = ReasonOf(error);
  return reason == Reason::kExpired || reason == Reason::kGone;
}

bool IsNamespaceTerminating(const absl::Status& error) {
  if (!IsForbidden(error)) return false;
  const meta::v1::Status status = ToApiStatus(error);
  return std::ranges::any_of(status.details().causes(), [](const auto& cause) {
    return cause.reason() == "NamespaceTerminating";
  });
}

bool IsTooManyRequests(const absl::Status& error) {
  return ReasonOf(error) == Reason::kTooManyRequests;
}

}  // namespace keelson
