// SPDX-License-Identifier: Apache-2.0
#include "etcd_flags.h"

#include <utility>

#include "absl/flags/flag.h"
#include "absl/strings/str_split.h"
#include "etcd_prefix.h"
#include "keelson/base/status_macros.h"
#include "keelson/storage_etcd/etcd.h"
#include "pem_file.h"

ABSL_FLAG(std::string, etcd_prefix, "/registry", "what every key in etcd begins with");
ABSL_FLAG(std::string, etcd_cafile, "", "the certificate authority that signs etcd's members");
ABSL_FLAG(std::string, etcd_certfile, "", "a client certificate to show to etcd");
ABSL_FLAG(std::string, etcd_keyfile, "", "the key of --etcd_certfile");
ABSL_FLAG(absl::Duration, etcd_compaction_interval,
          keelson::EtcdStorageOptions().compaction_interval,
          "how much history etcd keeps; 0 leaves compaction to others");

absl::StatusOr<ChosenStorage> OpenEtcdFromFlags(const std::string& urls) {
  keelson::EtcdStorageOptions options;
  options.endpoints = absl::StrSplit(urls, ',');
  options.compaction_interval = absl::GetFlag(FLAGS_etcd_compaction_interval);
  options.logger = keelson::Logger::ToStderr();
  KEELSON_ASSIGN_OR_RETURN(options.tls.authorities, ReadPem(absl::GetFlag(FLAGS_etcd_cafile)));
  KEELSON_ASSIGN_OR_RETURN(options.tls.certificate, ReadPem(absl::GetFlag(FLAGS_etcd_certfile)));
  KEELSON_ASSIGN_OR_RETURN(options.tls.key, ReadPem(absl::GetFlag(FLAGS_etcd_keyfile)));
  KEELSON_ASSIGN_OR_RETURN(auto storage, keelson::OpenEtcdStorage(options));
  return ChosenStorage{.storage = std::move(storage),
                       .key_prefix = CleanEtcdPrefix(absl::GetFlag(FLAGS_etcd_prefix))};
}
