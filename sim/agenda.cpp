#include "sim/agenda.hpp"

#include <algorithm>

namespace spotsim::sim {

constexpr std::size_t kSmallHeap = 16;
constexpr auto kLater = [](const auto& a, const auto& b) {
  return a.time != b.time ? a.time > b.time : a.serial > b.serial;
};

Ticket Agenda::schedule(Millis time, Function function, void* target, int argument,
                        std::uint64_t rank) {
  if (time >= kNever) return {};
  Entry entry{std::max(time, now_), ++serial_ | rank, static_cast<std::uint32_t>(calls_.size())};
  if (free_indices_.empty()) {
    calls_.emplace_back();
  } else {
    entry.index = free_indices_.back();
    free_indices_.pop_back();
  }
  calls_[entry.index] = {function, target, argument, entry.serial};
  std::size_t hole = heap_.size();
  heap_.emplace_back();
  for (; hole > 0 && kLater(heap_[(hole - 1) / 2], entry); hole = (hole - 1) / 2)
    heap_[hole] = heap_[(hole - 1) / 2];
  heap_[hole] = entry;
  return {entry.index, entry.serial};
}

void Agenda::drop(std::uint32_t index) {
  calls_[index].serial = 0;
  free_indices_.push_back(index);
  const auto is_cancelled = [this](const Entry& entry) {
    return calls_[entry.index].serial != entry.serial;
  };
  // Time-outs are cancelled long before they reach the front, and would make the heap deep.
  if (heap_.size() > kSmallHeap + 2 * (calls_.size() - free_indices_.size())) {
    std::erase_if(heap_, is_cancelled);
    std::make_heap(heap_.begin(), heap_.end(), kLater);
  }
  while (!heap_.empty() && is_cancelled(heap_.front())) {
    std::pop_heap(heap_.begin(), heap_.end(), kLater);
    heap_.pop_back();
  }
}

void Agenda::run_next() {
  const Entry entry = heap_.front();
  const Call call = calls_[entry.index];
  now_ = entry.time;
  drop(entry.index);
  call.function(call.target, call.argument);
}

void Agenda::reset(Millis now) {
  now_ = now;
  heap_.clear();
  calls_.clear();
  free_indices_.clear();
}

}  // namespace spotsim::sim
