// SPDX-License-Identifier: Apache-2.0
#include "resources/derived.h"

#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"

namespace keelson::resources {
namespace {

// Each further pass takes another writer who got in between, and who makes passes of their own.
constexpr int kMaxDerivingPasses = 16;

void RunAfterWrites(const std::function<void()>& hook, rest::WriteRules& rules) {
  rules.reserve = [hook, guard = std::move(rules.reserve)](
                      const rest::Call& call, Object& object, const Object* old,
                      bool dry_run) -> absl::StatusOr<rest::Settle> {
    rest::Settle settle;
    if (guard) {
      KEELSON_ASSIGN_OR_RETURN(settle, guard(call, object, old, dry_run));
    }
    return rest::Settle([hook, settle](rest::WriteOutcome outcome) {
      if (settle) settle(outcome);
      if (outcome != rest::WriteOutcome::kAborted) hook();
    });
  };
}

}  // namespace

void RunAfterChanges(const std::function<void(const Context&)>& hook,
                     ResourceDefinition& definition) {
  const auto run = [hook] { hook(Context().WithTimeout(absl::Seconds(10))); };
  definition.strategy.deletion.after = [run](const rest::Call&, const Object&) { run(); };
  RunAfterWrites(run, definition.strategy.write);
  if (definition.status) RunAfterWrites(run, definition.status->write);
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

}  // namespace keelson::resources
