#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "sim/units.hpp"

namespace spotsim::sim {

// Names a scheduled call, in order to cancel it. It is harmless once the call was made.
struct Ticket {
  std::uint32_t index = 0;
  std::uint64_t serial = 0;  // No call has the serial 0.
};

// A clock, and the queue for rare events. Calls are made in order of time, then of scheduling.
class Agenda {
 public:
  Millis now() const { return now_; }
  Millis next_time() const { return heap_.empty() ? kNever : heap_.front().time; }

  // Calls target->Method(), or target->Method(argument), at `time` or now if that is later.
  template <auto Method, class Target>
  Ticket at(Millis time, Target* target, int argument = 0) {
    return schedule(time, invoke<Method, Target>, target, argument, 0);
  }

  // Does the same, but after every ordinary call of that instant, whenever that was scheduled.
  template <auto Method, class Target>
  Ticket last_at(Millis time, Target* target, int argument = 0) {
    return schedule(time, invoke<Method, Target>, target, argument, kLast);
  }

  bool is_pending(Ticket ticket) const {
    return ticket.serial != 0 && ticket.index < calls_.size() &&
           calls_[ticket.index].serial == ticket.serial;
  }
  void cancel(Ticket ticket) {
    if (is_pending(ticket)) drop(ticket.index);
  }

  void run_next();
  void advance_to(Millis time) { now_ = time; }  // `time` must not be after next_time().
  void reset(Millis now = 0);
  // Its calls go to members of `from`. From now on they go to the same members of `to`.
  template <class Owner>
  void redirect(const Owner& from, Owner& to) {
    for (Call& call : calls_) {
      call.target = reinterpret_cast<char*>(&to) +
                    (static_cast<char*>(call.target) - reinterpret_cast<const char*>(&from));
    }
  }

 private:
  static constexpr std::uint64_t kLast = std::uint64_t{1} << 63;

  using Function = void (*)(void*, int);
  struct Call {
    Function function;
    void* target;
    int argument;
    std::uint64_t serial = 0;
  };
  struct Entry {
    Millis time;
    std::uint64_t serial;
    std::uint32_t index;
  };

  template <auto Method, class Target>
  static void invoke(void* target, [[maybe_unused]] int argument) {
    if constexpr (std::is_invocable_v<decltype(Method), Target*>) {
      (static_cast<Target*>(target)->*Method)();
    } else {
      (static_cast<Target*>(target)->*Method)(argument);
    }
  }

  // Takes the parts of a Call, since to copy one that was only just written stalls the processor.
  Ticket schedule(Millis time, Function function, void* target, int argument, std::uint64_t rank);
  void drop(std::uint32_t index);

  Millis now_ = 0;
  std::uint64_t serial_ = 0;  // This is never reset, so that no old ticket names a new call.
  std::vector<Entry> heap_;   // Cancelled entries stay until they reach the front.
  std::vector<Call> calls_;
  std::vector<std::uint32_t> free_indices_;
};

}  // namespace spotsim::sim
