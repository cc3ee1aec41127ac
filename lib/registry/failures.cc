// SPDX-License-Identifier: Apache-2.0
#include "registry/failures.h"

#include <string>

#include "base/strings.h"
#include "keelson/runtime/versioner.h"

namespace keelson::registry {

absl::Status LogThrown::operator()(const std::string& description) const {
  logger.Log(LogLevel::kError, "a hook threw", {{"cause", description}});
  return InternalError("a hook threw an exception; the log has the details");
}

absl::Status VersionError(std::string_view message) {
  meta::v1::Status status;
  status.set_status("Failure");
  status.set_message(std::string(message));
  status.set_code(500);
  return FromApiStatus(status);
}

absl::StatusOr<Revision> ParseVersion(std::string_view resource_version) {
  const absl::StatusOr<Revision> revision = Versioner::Parse(resource_version);
  if (revision.ok()) return *revision;
  return VersionError(ToStd(revision.status().message()));
}

absl::Status TooLargeVersionError(Revision wanted, Revision current) {
  meta::v1::Status status = ToApiStatus(
      TimeoutError(Cat("Too large resource version: ", wanted, ", current: ", current), 1));
  meta::v1::StatusCause& cause = *status.mutable_details()->add_causes();
  cause.set_reason("ResourceVersionTooLarge");
  cause.set_message("Too large resource version");
  return FromApiStatus(status);
}

absl::Status Reworded(const absl::Status& error, std::string_view before, std::string_view after) {
  meta::v1::Status status = ToApiStatus(error);
  status.set_message(Cat(before, status.message(), after));
  return FromApiStatus(status);
}

}  // namespace keelson::registry
