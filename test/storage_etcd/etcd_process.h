// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "keelson/storage_etcd/etcd.h"
#include "support/temp_dir.h"

namespace keelson::test {

bool HasEtcd();

// A port on loopback that was free a moment ago.
int FreePort();

// The `etcd` on PATH, on loopback, with data of its own.
class EtcdProcess {
 public:
  // Members of one cluster, not yet started.
  static std::vector<std::unique_ptr<EtcdProcess>> MakeCluster(int size);

  EtcdProcess() = default;
  EtcdProcess(const EtcdProcess&) = delete;
  EtcdProcess& operator=(const EtcdProcess&) = delete;
  ~EtcdProcess() { Kill(); }

  // Does not wait for it. A later start finds the data of the earlier.
  void Start(const std::vector<std::string>& flags = {});
  void Kill();
  // While it is frozen, its connections stay open and nothing answers.
  void Freeze();
  void Thaw();

  // The value of one of its Prometheus metrics.
  double Metric(const std::string& name) const;

  std::string url = LoopbackUrl();  // For clients; read by Start.

 private:
  static std::string LoopbackUrl() { return "http://127.0.0.1:" + std::to_string(FreePort()); }

  TempDir directory_;
  std::string name_ = "only";
  std::string peer_url_ = LoopbackUrl();
  std::string peers_ = name_ + "=" + peer_url_;
  pid_t pid_ = 0;
};

// Ends the test case unless `condition` comes to hold.
void Eventually(const std::function<bool()>& condition);

// A store that has had an answer from etcd.
std::shared_ptr<Storage> OpenWhenReady(const EtcdStorageOptions& options);

}  // namespace keelson::test
