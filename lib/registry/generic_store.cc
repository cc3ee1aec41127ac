// SPDX-License-Identifier: Apache-2.0
//
// Puts the verbs behind the public interfaces, and keeps hooks' exceptions from passing them.
#include "registry/generic_store.h"

#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/rest/expirer.h"
#include "registry/delete.h"
#include "registry/failures.h"
#include "registry/read.h"
#include "registry/watch.h"
#include "registry/write.h"

namespace keelson::registry {
namespace {

class GenericSubresource final : public Store::Subresource {
 public:
  GenericSubresource(Backend backend, rest::WriteRules rules)
      : backend_(std::move(backend)), rules_(std::move(rules)) {
    rules_.create_on_update = false;
    if (rules_.self_contained) return;
    rules_.validate = [&strategy = backend_.strategy(), own = std::move(rules_.validate)](
                          const rest::Call& call, const Object& object, const Object* old,
                          FieldErrors& errors) {
      // They may be one and the same hook, whose errors are wanted once.
      for (const auto* hook : {&strategy.write.validate, &strategy.validate_other_parts, &own}) {
        if (*hook && errors.empty()) (*hook)(call, object, old, errors);
      }
    };
  }

  const Kind& kind() const override { return backend_.kind(); }

  absl::StatusOr<SharedObject> Get(const rest::Call& call,
                                   const rest::GetOptions& options) override {
    return GetObject(*backend_.cache, call, options);
  }

  absl::StatusOr<rest::UpdateResult> Update(const rest::Call& call, const rest::Mutation& mutate,
                                            const rest::UpdateOptions& options) override {
    rest::UpdateOptions existing_only = options;
    existing_only.force_create = false;
    if (!options.check && !rules_.self_contained && call.admit_update) {
      existing_only.check = [&](const Object* object, const Object* old) {
        return call.admit_update(kind().group_resource(), *object, *old, options.dry_run);
      };
    }
    return Guarded(LogThrown{backend_.logger()},
                   [&] { return UpdateObject(backend_, rules_, call, mutate, existing_only); });
  }

 private:
  const Backend backend_;
  rest::WriteRules rules_;
};

class ItemInterfaces : public rest::Getter,
                       public rest::Lister,
                       public rest::Creator,
                       public rest::Updater,
                       public rest::Deleter,
                       public rest::Watcher {};

// Every verb but deletecollection, for `Interfaces` that declare them.
template <typename Interfaces>
class ItemVerbs : public Interfaces, public rest::Expirer {
 public:
  explicit ItemVerbs(Backend backend) : backend_(std::move(backend)) {}

  const Kind& kind() const override { return backend_.kind(); }

  absl::StatusOr<SharedObject> Get(const rest::Call& call,
                                   const rest::GetOptions& options) override {
    return GetObject(*backend_.cache, call, options);
  }

  absl::StatusOr<rest::ListResult> List(const rest::Call& call,
                                        const rest::ListOptions& options) override {
    return Guarded(LogThrown{backend_.logger()}, [&]() -> absl::StatusOr<rest::ListResult> {
      KEELSON_ASSIGN_OR_RETURN(const Listing listing,
                               ListEntries(*backend_.cache, backend_.version, call, options));
      return listing.ToResult();
    });
  }

  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object object,
                                      const rest::CreateOptions& options) override {
    return Guarded(LogThrown{backend_.logger()},
                   [&] { return CreateObject(backend_, call, std::move(object), options); });
  }

  absl::StatusOr<rest::UpdateResult> Update(const rest::Call& call, const rest::Mutation& mutate,
                                            const rest::UpdateOptions& options) override {
    const rest::WriteRules& rules = backend_.strategy().write;
    return Guarded(LogThrown{backend_.logger()},
                   [&] { return UpdateObject(backend_, rules, call, mutate, options); });
  }

  absl::StatusOr<rest::DeleteResult> Delete(const rest::Call& call,
                                            const rest::DeleteOptions& options) override {
    return Guarded(LogThrown{backend_.logger()},
                   [&] { return DeleteObject(backend_, call, options); });
  }

  absl::StatusOr<std::unique_ptr<rest::Watch>> OpenWatch(
      const rest::Call& call, const rest::WatchOptions& options) override {
    return OpenCacheWatch(backend_.cache, backend_.version, call, options);
  }

  std::optional<absl::Time> ExpiryOf(const ObjectKey& key) const override {
    if (!backend_.strategy().storage.ttl) return std::nullopt;
    const EntryPtr entry =
        backend_.cache->Find(backend_.stored().Prefix(key.namespace_) + key.name);
    return entry == nullptr ? std::nullopt : entry->record()->expires;
  }

 protected:
  const Backend backend_;
};

class GenericStore final : public ItemVerbs<Store> {
 public:
  using ItemVerbs::ItemVerbs;

  absl::StatusOr<rest::ListResult> DeleteCollection(const rest::Call& call,
                                                    const rest::ListOptions& which,
                                                    const rest::DeleteOptions& options) override {
    return Guarded(LogThrown{backend_.logger()},
                   [&] { return DeleteMatching(backend_, call, which, options); });
  }

  std::shared_ptr<Subresource> MakeSubresource(rest::WriteRules rules) const override {
    return std::make_shared<GenericSubresource>(backend_, std::move(rules));
  }

  std::shared_ptr<Store> InVersion(Version version) const override {
    rest::Strategy strategy = backend_.strategy();
    strategy.write = std::move(version.write);
    strategy.validate_other_parts = std::move(version.validate_other_parts);
    Backend backend = backend_;
    backend.version = std::make_shared<WrittenVersion>(
        WrittenVersion{std::move(version.kind), std::move(strategy), std::move(version.converter)});
    return std::make_shared<GenericStore>(std::move(backend));
  }

  std::shared_ptr<rest::Service> WithoutDeleteCollection() const override {
    return std::make_shared<ItemVerbs<ItemInterfaces>>(backend_);
  }

  absl::StatusOr<StorageFacts> Facts(const rest::Call& call) override {
    KEELSON_ASSIGN_OR_RETURN(const EntryPtr entry, GetEntry(*backend_.cache, call, {}));
    return FactsOf(*entry->record());
  }

  absl::StatusOr<Standing> StandingOf(const Context& ctx, const std::string& name,
                                      bool fresh) override {
    WatchCache& cache = *backend_.cache;
    KEELSON_RETURN_IF_ERROR(fresh ? cache.Refresh(ctx).status() : cache.Drain(ctx));
    Standing standing{.guard = {.key = backend_.stored().Prefix() + name}};
    if (const EntryPtr entry = cache.Find(standing.guard.key)) {
      KEELSON_RETURN_IF_ERROR(entry->Examine(backend_.stored()));
      standing.guard.expected = entry->record()->modified;
      standing.created = entry->record()->created;
      standing.deleting = entry->attributes()->deleting();
    }
    return standing;
  }

  void Retire() override { backend_.cache->Retire(); }
};

}  // namespace

std::shared_ptr<Store> MakeGenericStore(Backend backend) {
  return std::make_shared<GenericStore>(std::move(backend));
}

}  // namespace keelson::registry
