// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/conflicts.h"

#include <string>

#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "patch/ownership/fields_v1.h"

namespace keelson::ownership {
namespace {

std::string DescribeOwner(const Entry& entry) {
  std::string text = Quote(entry.manager());
  if (!entry.subresource().empty()) Append(text, " with subresource ", Quote(entry.subresource()));
  if (entry.operation() == kUpdate) Append(text, " using ", Abbreviate(entry.api_version()));
  return text;
}

}  // namespace

// Clients match on this wording.
absl::Status ApplyConflictError(std::span<const Conflict> conflicts) {
  meta::v1::Status status = ToApiStatus(MakeError(Reason::kConflict, ""));
  auto& causes = *status.mutable_details()->mutable_causes();
  std::string listing;
  for (const Conflict& conflict : conflicts) {
    const std::size_t room = FieldErrors::kMaxSize - static_cast<std::size_t>(causes.size());
    if (room == 0) break;
    const std::string owner = DescribeOwner(*conflict.owner);
    Append(listing, listing.empty() ? "" : "\n", "conflicts with ", owner, ":");
    for (const std::string& path : DescribeMembers(conflict.fields, room)) {
      meta::v1::StatusCause& cause = *causes.Add();
      cause.set_reason("FieldManagerConflict");
      cause.set_message(Cat("conflict with ", owner));
      cause.set_field(path);
      Append(listing, "\n- ", path);
    }
  }
  status.set_message(
      causes.size() == 1
          ? Cat("Apply failed with 1 conflict: ", causes[0].message(), ": ", causes[0].field())
          : Cat("Apply failed with ", causes.size(), " conflicts: ", listing));
  return FromApiStatus(status);
}

}  // namespace keelson::ownership
