#include "qemu.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <thread>

namespace {

// On a busy host the kernel fails to measure its clock, and hangs. So it is given a rate.
constexpr const char* kernel_options =
    "console=ttyS0 loglevel=3 oops=panic panic_on_warn=1 panic=-1 "
    "no_timer_check tsc=reliable tsc_early_khz=2500000";

template <typename Result>
Result checked(Result result, const char* what) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), what);
    return result;
}

/// Our end, on which no call blocks for long, and QEMU's end.
std::pair<File, File> socket_pair() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
    std::pair<File, File> files(ends[0], ends[1]);
    checked(fcntl(ends[0], F_SETFD, FD_CLOEXEC), "fcntl");
    const timeval limit{30, 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
        checked(setsockopt(ends[0], SOL_SOCKET, option, &limit, sizeof limit), "setsockopt");
    }
    return files;
}

void send_all(const File& socket, const void* data, std::size_t size) {
    if (send(socket.get(), data, size, MSG_NOSIGNAL) != static_cast<ssize_t>(size)) {
        throw std::runtime_error("QEMU has stopped listening");
    }
}

/// Reads a message's header and the files that come with it. False if QEMU has hung up.
bool receive_header(const File& socket, Message& message) {
    iovec data{&message.header, sizeof message.header};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(Message::most_files * sizeof(int))> control{};
    msghdr packet{};
    packet.msg_iov = &data;
    packet.msg_iovlen = 1;
    packet.msg_control = control.data();
    packet.msg_controllen = control.size();
    if (recvmsg(socket.get(), &packet, MSG_WAITALL) != sizeof message.header) return false;
    if (const cmsghdr* const files = CMSG_FIRSTHDR(&packet)) {
        std::vector<int> descriptors((files->cmsg_len - CMSG_LEN(0)) / sizeof(int));
        std::memcpy(descriptors.data(), CMSG_DATA(files), descriptors.size() * sizeof(int));
        for (const int descriptor : descriptors) message.files.emplace_back(descriptor);
    }
    return true;
}

}  // namespace

File::~File() {
    if (descriptor_ >= 0) close(descriptor_);
}

Qemu::Qemu(const std::string& kernel, const std::string& initramfs, std::chrono::seconds time_limit)
    : deadline_(std::chrono::steady_clock::now() + time_limit) {
    auto [device, their_device] = socket_pair();
    auto [qtest, their_qtest] = socket_pair();
    device_ = std::move(device);
    qtest_ = std::move(qtest);
    // clang-format off
    std::vector<std::string> words = {
        "qemu-system-x86_64", "-accel", "tcg", "-no-reboot",
        "-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-serial", "stdio",
        "-object", "memory-backend-memfd,id=ram,size=512M,share=on",
        // On `pc`, QEMU 10 crashes when it sets up this device's interrupt line without KVM.
        "-machine", "microvm,pcie=on,rtc=on,memory-backend=ram",
        "-device", "x-pci-proxy-dev,id=tcgen05,fd=" + std::to_string(their_device.get()),
        "-chardev", "socket,id=msi,fd=" + std::to_string(their_qtest.get()),
        "-object", "qtest,id=qtest,chardev=msi,log=none",
        "-device", "isa-debug-exit,iobase=0xf4",
        "-kernel", kernel, "-initrd", initramfs, "-append", kernel_options};
    // clang-format on
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

    const pid_t parent = getpid();
    process_ = checked(fork(), "fork");
    if (process_ != 0) return;
    // Without a terminal for input, QEMU cannot leave it in raw mode.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0) {
        execvp(arguments[0], arguments.data());
    }
    std::perror(arguments[0]);
    _exit(127);
}

Qemu::~Qemu() {
    if (exit_status_) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
}

std::optional<Message> Qemu::receive(std::chrono::milliseconds patience) {
    check_time();
    pollfd ready{device_.get(), POLLIN, 0};
    if (poll(&ready, 1, static_cast<int>(patience.count())) <= 0) return {};
    Message message;
    if (!receive_header(device_, message)) {
        wait_for_exit();
        return {};
    }
    const std::size_t size = message.header.size;
    if (size > sizeof message.memory ||
        (size > 0 &&
         recv(device_.get(), &message.memory, size, MSG_WAITALL) != static_cast<ssize_t>(size))) {
        throw std::runtime_error("QEMU sent a message of a wrong size");
    }
    return message;
}

void Qemu::reply(std::uint64_t value) {
    const std::array<std::uint64_t, 3> message = {
        static_cast<std::uint64_t>(Message::Command::reply), sizeof value, value};
    send_all(device_, message.data(), sizeof message);
}

void Qemu::write_word(std::uint64_t address, std::uint32_t value) {
    // Earlier answers are dropped. To wait for one could deadlock, since QEMU may be waiting for
    // us.
    std::array<char, 256> answers{};
    recv(qtest_.get(), answers.data(), answers.size(), MSG_DONTWAIT);
    const std::string line =
        "writel " + std::to_string(address) + " " + std::to_string(value) + "\n";
    send_all(qtest_, line.data(), line.size());
}

void Qemu::check_time() const {
    if (std::chrono::steady_clock::now() > deadline_) {
        throw std::runtime_error("the guest has not finished within the time limit");
    }
}

void Qemu::wait_for_exit() {
    int status = 0;
    while (checked(waitpid(process_, &status, WNOHANG), "waitpid") == 0) {
        check_time();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
