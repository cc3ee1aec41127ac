// SPDX-License-Identifier: Apache-2.0
#include "keelson/registry/registry.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "registry/census.h"
#include "registry/generic_store.h"
#include "registry/pump.h"
#include "registry/sealed_storage.h"

namespace keelson {
namespace {

absl::Status CheckStorable(const Kind& kind, const rest::Strategy& strategy) {
  const auto refusal = [&](std::string_view why) {
    return absl::InvalidArgumentError(Cat("cannot store ", kind.gvk.ToString(), ": ", why));
  };
  if (kind.plural.empty()) return refusal("it has no plural");
  if (kind.New().mutable_metadata() == nullptr) return refusal("it has no ObjectMeta");
  for (const rest::SelectableField& field : strategy.fields) {
    if (!field.value) return refusal(Cat("the field ", Quote(field.path), " has no hook"));
  }
  return absl::OkStatus();
}

}  // namespace

struct Registry::State {
  ~State() {
    for (const auto& cache : census->Alive()) cache->Retire();
    pump->Stop();
  }

  RegistryOptions options;
  std::shared_ptr<Storage> given_storage;
  std::shared_ptr<registry::SealedStorage> sealed;  // Null without encryption.
  std::shared_ptr<registry::Pump> pump = std::make_shared<registry::Pump>();
  std::shared_ptr<registry::Census> census = std::make_shared<registry::Census>();
  std::shared_ptr<SharedRules> rules = std::make_shared<SharedRules>();
};

absl::StatusOr<Registry> Registry::Create(RegistryOptions options) {
  if (!options.storage || !options.clock || !options.versioner) {
    return absl::InvalidArgumentError("a registry needs a storage, a clock and a versioner");
  }
  auto state = std::make_unique<State>();
  if (MetricRegistry* metrics = options.metrics.get()) {
    metrics->BeforeScrape([metrics, weak_census = std::weak_ptr(state->census),
                           weak_storage = std::weak_ptr(options.storage)](const Context& ctx) {
      const auto census = weak_census.lock();
      const auto storage = weak_storage.lock();
      if (census != nullptr && storage != nullptr) census->CountObjects(ctx, *storage, *metrics);
    });
  }
  state->given_storage = options.storage;
  if (options.encryption) {
    options.storage = state->sealed = std::make_shared<registry::SealedStorage>(
        options.storage, options.encryption, options.key_root());
  }
  state->options = std::move(options);
  return Registry(std::move(state));
}

Registry::Registry(std::unique_ptr<State> state) : state_(std::move(state)) {}
Registry::Registry(Registry&& other) noexcept = default;
Registry& Registry::operator=(Registry&& other) noexcept = default;
Registry::~Registry() = default;

SharedRules& Registry::shared_rules() { return *state_->rules; }

const RegistryOptions& Registry::options() const { return state_->options; }

const std::shared_ptr<Storage>& Registry::given_storage() const { return state_->given_storage; }

void Registry::EncryptLike(const GroupResource& resource, std::string_view folder) {
  if (state_->sealed)
    state_->sealed->Assign(Cat(state_->options.key_root(), folder, "/"), resource);
}

absl::StatusOr<std::shared_ptr<Store>> Registry::MakeStore(Kind kind, rest::Strategy strategy) {
  KEELSON_RETURN_IF_ERROR(CheckStorable(kind, strategy));
  const RegistryOptions& options = state_->options;
  EncryptLike(kind.group_resource(), rest::KeyPrefixOf(kind, strategy.storage));
  const bool has_cipher =
      options.encryption && options.encryption(kind.group_resource()) != nullptr;
  auto cache = std::make_shared<registry::WatchCache>(
      std::make_shared<registry::StoredKind>(std::move(kind), std::move(strategy), options),
      options, state_->pump);
  state_->census->Add(cache);
  return registry::MakeGenericStore(
      {std::move(cache), options.clock, options.max_object_bytes, state_->rules, has_cipher});
}

}  // namespace keelson
