// SPDX-License-Identifier: Apache-2.0
#include "resources/encryption.h"

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::resources {
namespace {

// Null if there is none.
absl::StatusOr<RecordPtr> FirstUnder(const Context& ctx, Storage& storage, std::string prefix) {
  KEELSON_ASSIGN_OR_RETURN(const Storage::Page page,
                           storage.Range(ctx, {.prefix = std::move(prefix), .limit = 1}));
  return page.records.empty() ? nullptr : page.records.front();
}

// A cluster that encrypts anything encrypts its Secrets.
absl::Status MayWriteFirst(const Context& ctx, Storage& storage, const std::string& root,
                           const Kind& kind) {
  const GroupResource resource = kind.group_resource();
  KEELSON_ASSIGN_OR_RETURN(const RecordPtr secret, FirstUnder(ctx, storage, root + "secrets/"));
  if (secret != nullptr && IsEncryptedAtRest(secret->value)) {
    return ForbiddenError(
        resource, "",
        "this cluster encrypts at rest, and has none of these to show whether it encrypts them; "
        "give this server the encryption configuration, or create one through kube-apiserver");
  }
  if (secret != nullptr || resource != GroupResource{"", "secrets"}) return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(const RecordPtr peer,
                           FirstUnder(ctx, storage, root + "leases/kube-system/apiserver-"));
  if (peer == nullptr) return absl::OkStatus();
  return ForbiddenError(
      resource, "",
      "the kube-apiserver on this storage has no Secret to show whether it encrypts "
      "them at rest; create one through it or, if it is gone for good, delete the "
      "Leases apiserver-* in kube-system");
}

}  // namespace

absl::Status AddEncryptionCheck(Catalog& catalog) {
  Registry& registry = catalog.assembly().registry;
  // Then the server has been told how the cluster keeps things, and need not guess.
  const Encryption& encryption = registry.options().encryption;
  if (encryption && encryption({"", "secrets"}) != nullptr) return absl::OkStatus();
  registry.shared_rules().may_write_first = [storage = registry.options().storage,
                                             root = registry.options().key_root()](
                                                const Context& ctx, const Kind& kind) {
    return MayWriteFirst(ctx, *storage, root, kind);
  };
  return absl::OkStatus();
}

}  // namespace keelson::resources
