// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/errors.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "support/check.h"

namespace keelson::test {
namespace {

std::string TextOf(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  REQUIRE(printer.PrintToString(message, &text));
  return text.substr(0, text.size() - 1);  // Each field ends in a space.
}

TEST_CASE("errors carry the code, reason and message of kube-apiserver") {
  const GroupResource deployments{"apps", "deployments"};
  const std::pair<absl::Status, const char*> cases[] = {
      {NotFoundError(deployments, "x"), R"(404 NotFound deployments.apps "x" not found)"},
      {AlreadyExistsError({"", "pods"}, "x"), R"(409 AlreadyExists pods "x" already exists)"},
      {ConflictError({"", "pods"}, "x", "stale"),
       R"(409 Conflict Operation cannot be fulfilled on pods "x": stale)"},
      {ForbiddenError({"", "pods"}, "x", "no"), R"(403 Forbidden pods "x" is forbidden: no)"},
      {ForbiddenError({"", "pods"}, "", "no"), "403 Forbidden pods is forbidden: no"},
      {ForbiddenError({}, "", "no"), "403 Forbidden forbidden: no"},
      {MethodNotAllowedError({"", "pods"}, "watch"),
       R"(405 MethodNotAllowed watch is not supported on resources of kind "pods")"},
      {TooManyRequestsError("later", 1), "429 TooManyRequests later"},
      {TimeoutError("slow", 1), "504 Timeout Timeout: slow"},
      {InternalError("bug"), "500 InternalError Internal error occurred: bug"},
      {absl::InvalidArgumentError("bad"), "400 BadRequest bad"},
      {absl::AbortedError("raced"), "409 Conflict raced"},
      {absl::UnavailableError("down"), "503 ServiceUnavailable down"},
      {absl::DataLossError("lost"), "500 InternalError lost"},
  };
  for (const auto& [error, expected] : cases) {
    const meta::v1::Status status = ToApiStatus(error);
    CHECK(absl::StrCat(status.code(), " ", status.reason(), " ", status.message()) == expected);
    CHECK(ReasonName(ReasonOf(error)) == status.reason());
  }
  const meta::v1::StatusDetails details =
      ToApiStatus(ServerTimeoutError(deployments, "create", 2)).details();
  CHECK(TextOf(details) ==
        R"(name: "create" group: "apps" kind: "deployments" retry_after_seconds: 2)");
}

TEST_CASE("every reason survives the wire") {
  for (int i = 1; i <= static_cast<int>(Reason::kTimeout); ++i) {
    const auto reason = static_cast<Reason>(i);
    CHECK(ReasonOf(FromApiStatus(ToApiStatus(MakeError(reason, "why")))) == reason);
  }
  CHECK_OK(FromApiStatus(ToApiStatus(absl::OkStatus())));
  CHECK(IsExpired(MakeError(Reason::kGone, "")));
  CHECK_FALSE(IsConflict(AlreadyExistsError({"", "pods"}, "x")));
  CHECK_FALSE(IsBadRequest(InvalidError({"", "Pod"}, "x", {})));
}

TEST_CASE("a printed error is plain text, and says its message once") {
  CHECK(NotFoundError({"apps", "deployments"}, "web").ToString() ==
        R"(NOT_FOUND: deployments.apps "web" not found )"
        "[keelson/status='404 NotFound; name=web; group=apps; kind=deployments']");
  CHECK(MakeError(Reason::kExpired, "old").ToString() ==
        "FAILED_PRECONDITION: old [keelson/status='410 Expired']");
}

TEST_CASE("an error keeps every field of its Status, whatever bytes they hold") {
  std::mt19937 random(3);
  const auto text = [&] {
    constexpr std::string_view kPieces[] = {"; ", "=", "%",  "%41", "`",    "\"",     "'",
                                            "\\", " ", "\n", "é",   "name", {"\0", 1}};
    std::string joined;
    for (auto left = 1 + random() % 4; left > 0; --left) {
      joined += kPieces[random() % std::size(kPieces)];
    }
    return joined;
  };
  for (int round = 0; round < 200; ++round) {
    meta::v1::Status status;
    status.set_status(round % 2 == 0 ? "Failure" : text());
    status.set_message("m");
    status.set_reason(text());
    status.set_code(round % 3 == 0 ? -1 : 410);
    meta::v1::ListMeta& metadata = *status.mutable_metadata();
    metadata.set_self_link(text());
    metadata.set_resource_version(text());
    metadata.set_continue_(text());
    metadata.set_remaining_item_count(round);
    meta::v1::StatusDetails& details = *status.mutable_details();
    if (round % 5 != 0) {
      details.set_name(text());
      details.set_group(text());
      details.set_kind(text());
      details.set_uid(text());
      details.set_retry_after_seconds(round);
      details.add_causes()->set_field(text());
      details.add_causes();
      details.add_causes()->set_reason(text());
      details.mutable_causes(2)->set_message(text());
    }
    const absl::Status error = FromApiStatus(status);
    REQUIRE(TextOf(ToApiStatus(error)) == TextOf(status));
    REQUIRE(error.ToString().find('\\') == std::string::npos);
  }
}

TEST_CASE("a reason that is not known is kept, and judged by its code") {
  meta::v1::Status status;
  status.set_code(404);
  status.set_reason("Vanished");
  CHECK(IsNotFound(FromApiStatus(status)));
  CHECK(ToApiStatus(FromApiStatus(status)).reason() == "Vanished");
  status.set_reason("TryAgainLater");
  CHECK(ReasonOf(FromApiStatus(status)) == Reason::kServerTimeout);
  CHECK_FALSE(FromApiStatus({}).ok());
}

TEST_CASE("an Invalid error has a cause for each field error, and says each once") {
  const FieldPath spec = "spec";
  FieldErrors errors;
  errors.Required(spec / "containers" / 0 / "name");
  CHECK(InvalidError({"", "Pod"}, "x", errors).message() ==
        R"(Pod "x" is invalid: spec.containers[0].name: Required value)");
  errors.Invalid(spec.Key("a"), -1, "too low");
  errors.Invalid(spec.Key("a"), -1, "too low");
  const meta::v1::Status status = ToApiStatus(InvalidError({"apps", "Deployment"}, "x", errors));
  CHECK(status.message() ==
        R"(Deployment.apps "x" is invalid: [spec.containers[0].name: Required value, )"
        "spec[a]: Invalid value: -1: too low]");
  REQUIRE(status.details().causes_size() == 3);
  CHECK(TextOf(status.details().causes(1)) ==
        R"(reason: "FieldValueInvalid" message: "Invalid value: -1: too low" field: "spec[a]")");
}

TEST_CASE("each type of field error has its reason and wording") {
  const std::string_view choices[] = {"A", "B"};
  FieldErrors errors;
  errors.NotSupported("f", "c\n", choices);
  errors.TypeInvalid("f", Value::Array{1}, "not a string");
  errors.Duplicate("f", 80);
  errors.Forbidden("f", "no");
  errors.NotFound("f", "v");
  errors.TooLong("f", 9);
  errors.TooMany("f", 3, 1);
  std::string all;
  for (const FieldError& error : errors) all.append(error.reason()) += " " + error.message + "\n";
  CHECK(all == R"(FieldValueNotSupported Unsupported value: "c\n": supported values: "A", "B"
FieldValueTypeInvalid Invalid value: [1]: not a string
FieldValueDuplicate Duplicate value: 80
FieldValueForbidden Forbidden: no
FieldValueNotFound Not found: "v"
FieldValueTooLong Too long: may not be more than 9 bytes
FieldValueTooMany Too many: 3: must have at most 1 item
)");
}

TEST_CASE("a deep path stays whole, while huge keys, values and counts are cut") {
  FieldPath path = "root";
  std::string expected = "root";
  for (int i = 0; i < 40; ++i) {
    path = path / "child" / i;
    absl::StrAppend(&expected, ".child[", i, "]");
    REQUIRE(path.view() == expected);
  }
  const Value huge = std::string(1 << 20, 'x');
  FieldErrors errors;
  for (int i = 0; i < 2000; ++i) errors.Invalid(FieldPath("a").Key(huge.as_string()), huge, "bad");
  CHECK(errors.size() == FieldErrors::kMaxSize);
  CHECK(errors.begin()->ToString().size() < 1100);
}

}  // namespace
}  // namespace keelson::test
