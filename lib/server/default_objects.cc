// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/default_objects.h"

#include <atomic>
#include <utility>

#include "base/guarded.h"
#include "base/simulated.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace {

// A storage that takes longer than this for the first few writes syncs a disk for each, and shares
// one sync among those that come together.
constexpr std::size_t kTrialWrites = 4;
constexpr absl::Duration kSlowTrial = absl::Microseconds(200);
constexpr int kConcurrentWrites = 16;

}  // namespace

absl::StatusOr<StoredDefaults> ReadStoredDefaults(const Context& ctx,
                                                  const RegistryOptions& options, const Kind& kind,
                                                  bool under_group) {
  StoredDefaults stored{
      .prefix = Cat(options.key_root(), under_group ? kind.gvk.group + "/" : "", kind.plural, "/")};
  KEELSON_ASSIGN_OR_RETURN(
      const Storage::Page page,
      options.storage->Range(ctx, {.prefix = Cat(stored.prefix, kind.namespaced ? "kube-" : "")}));
  for (const RecordPtr& record : page.records) {
    stored.keys.insert(record->key.substr(stored.prefix.size()));
    stored.encrypted |= IsEncryptedAtRest(record->value);
  }
  return stored;
}

absl::Status StoreMissing(const Context& ctx, Storage& storage,
                          std::vector<MissingObject> missing) {
  std::atomic<std::size_t> next = 0;
  const auto store = [&](std::size_t most) {
    for (; most > 0; --most) {
      const std::size_t index = next++;
      if (index >= missing.size()) break;
      MissingObject& object = missing[index];
      absl::Status status = storage.Put(ctx, object.key, std::move(object.value), {}).status();
      if (!status.ok() && !IsAlreadyExists(status)) return status;
    }
    return absl::OkStatus();
  };
  const absl::Time start = WallTime();
  KEELSON_RETURN_IF_ERROR(store(kTrialWrites));
  if (next >= missing.size() || WallTime() - start < kSlowTrial) return store(missing.size());

  std::vector<absl::Status> results(kConcurrentWrites);
  std::vector<Thread> writers;
  writers.reserve(results.size());
  for (absl::Status& result : results) {
    writers.emplace_back([&, own = &result](const Context&) {
      *own = Guarded([&] { return store(missing.size()); });
    });
  }
  writers.clear();
  for (const absl::Status& result : results) KEELSON_RETURN_IF_ERROR(result);
  return absl::OkStatus();
}

}  // namespace keelson
