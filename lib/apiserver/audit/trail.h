// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <span>
#include <string>

#include "keelson/apiserver/api_server.h"
#include "keelson/runtime/shared_object.h"

namespace keelson::apiserver {

struct Exchange;

// Gathers one request's audit events. For one thread at a time.
class AuditTrail : public std::enable_shared_from_this<AuditTrail> {
 public:
  // Gives the exchange a trail if it is to be audited, once its sender is known or has been
  // refused.
  static void Begin(Exchange& exchange);

  void NoteDecision(const Decision& decision);
  void NoteImpersonated(const User& user);
  void NoteName(const std::string& name);
  // These are what the service answered with.
  void NoteReply(const Exchange& exchange, const SharedObject& object);
  void NoteList(const Exchange& exchange, std::span<const SharedObject> items);
  void NoteFailure(const meta::v1::Status& status) { event_.failure = status; }

  // Records the last event, or has the response's stream do so.
  void Finish(const Exchange& exchange, http::Response& response);

 private:
  bool Shows(AuditLevel level) const { return event_.level >= level && !withholds_; }
  Value Shown(Value object) const;
  void Record(AuditStage stage);
  void RecordOrLog(AuditStage stage);

  decltype(AuditOptions::record) record_;
  std::shared_ptr<Clock> clock_;
  Logger logger_;
  AuditChoice choice_;
  bool withholds_ = false;
  AuditEvent event_;
};

}  // namespace keelson::apiserver
