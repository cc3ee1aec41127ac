// SPDX-License-Identifier: Apache-2.0
#include "keelson/tokens/tokens.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "tokens/routes.h"

namespace keelson::tokens {
namespace {

std::vector<std::string> AllIssuers(const ServiceAccountTokenOptions& options) {
  std::vector<std::string> all = options.other_issuers;
  all.insert(all.begin(), options.issuer);
  return all;
}

absl::Status CheckOptions(const ServiceAccountTokenOptions& options) {
  for (const std::string& issuer : AllIssuers(options)) {
    if (!issuer.empty() && issuer != kSecretTokenIssuer) continue;
    return absl::InvalidArgumentError(
        Cat("the issuer of service account tokens cannot be ", Quote(issuer)));
  }
  if (std::ranges::count(options.api_audiences, "") != 0) {
    return absl::InvalidArgumentError("an API audience cannot be empty");
  }
  if (!options.jwks_uri.empty() && !options.jwks_uri.starts_with("https://")) {
    return absl::InvalidArgumentError(
        Cat("the JWKS URI must be an https URL, not ", Quote(options.jwks_uri)));
  }
  return absl::OkStatus();
}

// Whoever reads the key can be any account, so it goes only where a Secret could.
StoredKey::Guard GuardAsForSecrets(const SharedRules& rules) {
  return [may_write = rules.may_write_first](const Context& ctx) {
    absl::Status status = may_write ? may_write(ctx, KindOf<core::v1::Secret>()) : absl::OkStatus();
    if (!IsForbidden(status)) return status;
    return MakeError(Reason::kForbidden,
                     "this server has no key to sign tokens with, and stores none in plain text "
                     "where kube-apiserver may encrypt Secrets at rest; give it kube-apiserver's "
                     "service account signing key");
  };
}

absl::StatusOr<std::shared_ptr<KeyRing>> MakeKeyRing(Assembly& assembly,
                                                     const ServiceAccountTokenOptions& options) {
  Keys verifying;
  if (!options.verifying_keys.empty()) {
    KEELSON_ASSIGN_OR_RETURN(
        verifying, ReadKeys(options.verifying_keys, "the service account verifying keys"));
  }
  KeyPtr signing;
  std::shared_ptr<StoredKey> stored;
  if (options.signing_key.empty()) {
    Registry& registry = assembly.registry;
    registry.EncryptLike({"", "secrets"}, StoredKey::kFolder);
    stored = std::make_shared<StoredKey>(registry.options().storage, registry.options().key_root(),
                                         GuardAsForSecrets(registry.shared_rules()));
    // No client can rewrite it after a rotation, as they do the Secrets.
    if (registry.options().encryption) {
      assembly.startup.push_back(
          {"signing key", [stored](const Context& ctx, const auto&) { return stored->Reseal(ctx); },
           /*can_wait_for_room=*/true});
    }
  } else {
    KEELSON_ASSIGN_OR_RETURN(
        signing, ReadSigningKey(options.signing_key, "the service account signing key"));
  }
  return std::make_shared<KeyRing>(std::move(signing), std::move(stored), std::move(verifying));
}

template <MessageType T>
std::shared_ptr<Lookup> LookupIfStored(const Assembly& assembly) {
  const absl::StatusOr<std::shared_ptr<Store>> store = assembly.FindStore<T>();
  return store.ok() ? std::make_shared<Lookup>(*store) : nullptr;
}

absl::Status AddTokens(Assembly& assembly, const ServiceAccountTokenOptions& options) {
  KEELSON_RETURN_IF_ERROR(CheckOptions(options));
  KEELSON_ASSIGN_OR_RETURN(const auto accounts, assembly.FindStore<core::v1::ServiceAccount>());
  KEELSON_ASSIGN_OR_RETURN(auto keys, MakeKeyRing(assembly, options));
  Issuer issuer{.name = options.issuer,
                .accepted_names = AllIssuers(options),
                .api_audiences = options.api_audiences,
                .clock = assembly.api.clock,
                .keys = std::move(keys),
                .accounts = std::make_shared<Lookup>(accounts),
                .pods = LookupIfStored<core::v1::Pod>(assembly),
                .secrets = LookupIfStored<core::v1::Secret>(assembly),
                .nodes = LookupIfStored<core::v1::Node>(assembly)};
  if (issuer.api_audiences.empty()) issuer.api_audiences = issuer.accepted_names;

  const auto verifier = std::make_shared<Verifier>(issuer);
  assembly.api.authenticators.push_back(verifier);
  AddTokenReviews(assembly, verifier);
  AddIssuerDiscovery(assembly, issuer, options.jwks_uri);
  AddTokenRequests(assembly, accounts->kind(), std::move(issuer));
  return absl::OkStatus();
}

}  // namespace
}  // namespace keelson::tokens

namespace keelson {

Extension ServiceAccountTokens(ServiceAccountTokenOptions options) {
  return [kept = std::move(options)](Assembly& assembly) {
    assembly.finishing.emplace_back(
        [kept](Assembly& whole) { return tokens::AddTokens(whole, kept); });
    return absl::OkStatus();
  };
}

}  // namespace keelson
