// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <shared_mutex>
#include <string>

#include "keelson/storage/cipher.h"
#include "keelson/storage/storage.h"

namespace keelson::registry {

// Seals each value on its way to another storage, and opens it on the way back. One that cannot be
// opened comes as it is stored, with a Record::fault.
class SealedStorage final : public Storage {
 public:
  SealedStorage(std::shared_ptr<Storage> inner, Encryption encryption, std::string key_root);

  // The keys under `prefix`, which ends in a slash, hold that resource. Of any other key, only a
  // custom resource's is known by its form.
  void Assign(std::string prefix, const GroupResource& resource);

  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override;
  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override;
  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override;
  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override;

  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override {
    return inner_->Delete(ctx, key, expected);
  }
  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override {
    return inner_->CurrentRevision(ctx);
  }
  absl::Status Compact(const Context& ctx, Revision revision) override {
    return inner_->Compact(ctx, revision);
  }
  absl::Status CheckHealth(const Context& ctx) override { return inner_->CheckHealth(ctx); }
  absl::Status Checkpoint(const Context& ctx) override { return inner_->Checkpoint(ctx); }
  bool IsExclusive() const override { return inner_->IsExclusive(); }

 private:
  class OpeningWatch;

  std::shared_ptr<const Cipher> CipherFor(std::string_view key) const;
  RecordPtr Opened(RecordPtr stored) const;

  const std::shared_ptr<Storage> inner_;
  const Encryption encryption_;
  const std::string key_root_;
  mutable std::shared_mutex mutex_;
  std::map<std::string, std::shared_ptr<const Cipher>, std::less<>> ciphers_;  // By prefix.
};

}  // namespace keelson::registry
