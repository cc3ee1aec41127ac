// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "keelson/base/thread.h"
#include "keelson/testing/program.h"
#include "keelson/webhook/resolver.h"

namespace keelson::testing {

using Middleware = std::function<std::shared_ptr<http::Handler>(std::shared_ptr<http::Handler>)>;

// What an Env gives a Program.
struct ProgramHost {
  std::shared_ptr<http::Transport> transport;        // As its user.
  Client own;                                        // The Env's, whose options it gets too.
  std::shared_ptr<webhook::LocalServices> services;  // Null if the test brought its own resolver.
  std::string name;                                  // Unique in the Env.
};

class WebhookGate;

class ProgramState {
 public:
  ProgramState(ProgramHost host, Program::SetUp set_up, ProgramOptions options);
  ProgramState(const ProgramState&) = delete;
  ~ProgramState();

  Manager& manager() { return *manager_; }
  // What its Manager has stopped with, unless the test stopped it.
  absl::Status error() const { return running_ ? manager_->error() : absl::OkStatus(); }

  bool has_webhooks() const { return gate_ != nullptr; }

  // Makes a new Manager, which does not run yet.
  void SetUp();
  void Start();
  absl::Status End(bool kill);

 private:
  Client NewClient() const;
  absl::Status Host(const ObjectWebhook& webhook, const std::shared_ptr<WebhookHandler>& handler);
  absl::Status Configure(const ObjectWebhook& webhook);

  const ProgramHost host_;
  const Program::SetUp set_up_;
  const ProgramOptions options_;
  const ObjectKey service_;

  // All of these are of one life, from a Start to the next.
  bool running_ = false;
  std::shared_ptr<std::atomic<bool>> killed_;
  SlowMutex mutex_;  // For the next two: a task may add a webhook.
  std::shared_ptr<WebhookGate> gate_;
  std::vector<ObjectWebhook> webhooks_;
  std::optional<Manager> manager_;
};

}  // namespace keelson::testing
