// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/derived.h"

#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"

namespace keelson {
namespace {

// Each further pass takes another writer who got in between, and who makes passes of their own.
constexpr int kMaxDerivingPasses = 16;

}  // namespace

void RunAfterChanges(const std::function<void(const Context&)>& hook,
                     ResourceDefinition& definition) {
  const auto run = [hook](const rest::Call&) { hook(Context().WithTimeout(absl::Seconds(10))); };
  definition.strategy.deletion.after = [run](const rest::Call& call, const Object&) { run(call); };
  definition.strategy.write.after = run;
  if (definition.status) definition.status->write.after = run;
}

absl::Status WriteUntilCurrent(const Context& ctx, Store::Subresource& writer,
                               absl::FunctionRef<absl::StatusOr<std::vector<Object>>()> outdated) {
  // What a pass writes may rest on an object that has changed since, so only an idle one ends it.
  for (int pass = 0; pass < kMaxDerivingPasses; ++pass) {
    KEELSON_ASSIGN_OR_RETURN(const std::vector<Object> objects, outdated());
    bool again = false;
    absl::Status failure;
    for (const Object& object : objects) {
      const auto replace = [&object](const Object*) -> absl::StatusOr<Object> { return object; };
      const absl::Status status =
          writer.Update(SystemCall(ctx, "", object.metadata().name()), replace, {}).status();
      if (status.ok() || IsConflict(status) || IsNotFound(status)) {
        again = true;
      } else {
        failure.Update(status);
      }
    }
    if (!again) return failure;
  }
  return absl::OkStatus();
}

}  // namespace keelson
