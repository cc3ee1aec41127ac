// SPDX-License-Identifier: Apache-2.0
#include "testing/snapshot.h"

#include <algorithm>
#include <map>

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::testing {
namespace {

// Makes `wanted` the key's value, or with null removes the key, whoever else is writing it.
absl::Status Overwrite(const Context& ctx, Storage& storage, const std::string& key,
                       const Record* wanted, absl::Time taken) {
  while (true) {
    const absl::StatusOr<RecordPtr> current = storage.Get(ctx, key);
    if (!current.ok() && !IsNotFound(current.status())) return current.status();
    const Revision expected = current.ok() ? (*current)->modified : 0;
    absl::Status status;
    if (wanted == nullptr) {
      if (current.ok()) status = storage.Delete(ctx, key, expected).status();
    } else if (!current.ok() || (*current)->value != wanted->value) {
      Storage::PutOptions options{.expected = expected};
      if (wanted->expires) options.ttl = std::max(*wanted->expires - taken, absl::Seconds(1));
      status = storage.Put(ctx, key, wanted->value, options).status();
    }
    if (!IsConflict(status) && !IsNotFound(status) && !IsAlreadyExists(status)) return status;
  }
}

}  // namespace

absl::StatusOr<StoredState> CaptureState(const Context& ctx, Storage& storage, const ApiServer& api,
                                         absl::Time now) {
  KEELSON_ASSIGN_OR_RETURN(Storage::Page page, storage.Range(ctx, {.prefix = "/"}));
  StoredState state{.records = std::move(page.records), .taken = now};
  std::ranges::sort(state.records, {}, [](const RecordPtr& record) { return record->created; });
  for (const RecordPtr& record : state.records) {
    const std::string& key = record->key;
    if (key.find("/apiextensions.k8s.io/customresourcedefinitions/") == std::string::npos) continue;
    const std::string name = key.substr(key.rfind('/') + 1);  // "PLURAL.GROUP".
    const std::size_t dot = name.find('.');
    GroupResource resource{name.substr(dot + 1), name.substr(0, dot)};
    if (api.HasRoutes(resource)) state.custom_resources.push_back(std::move(resource));
  }
  return state;
}

absl::Status RestoreState(const Context& ctx, const StoredState& state, Storage& storage,
                          const ApiServer& api) {
  KEELSON_ASSIGN_OR_RETURN(const StoredState current, CaptureState(ctx, storage, api, state.taken));
  std::map<std::string_view, const Record*> wanted;
  for (const RecordPtr& record : state.records) wanted.emplace(record->key, record.get());

  // Owners are older than what they own, so in these orders the collector sees no orphan.
  for (auto record = current.records.rbegin(); record != current.records.rend(); ++record) {
    if (wanted.contains((*record)->key)) continue;
    KEELSON_RETURN_IF_ERROR(Overwrite(ctx, storage, (*record)->key, nullptr, state.taken));
  }
  for (const RecordPtr& record : state.records) {
    KEELSON_RETURN_IF_ERROR(Overwrite(ctx, storage, record->key, record.get(), state.taken));
  }

  // Routes follow the stored definitions on a thread that gives no signal.
  for (const auto* resources : {&current.custom_resources, &state.custom_resources}) {
    for (const GroupResource& resource : *resources) {
      const bool served = std::ranges::count(state.custom_resources, resource) > 0;
      while (api.HasRoutes(resource) != served) {
        KEELSON_RETURN_IF_ERROR(ctx.Sleep(absl::Microseconds(200)));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace keelson::testing
