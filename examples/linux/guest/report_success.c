// Ends QEMU through its debug port, with the exit status 2 x 16 + 1.
#include <err.h>
#include <sys/io.h>
#include <termios.h>
#include <unistd.h>

int main(void) {
    tcdrain(STDOUT_FILENO);
    if (ioperm(0xf4, 1, 1) != 0) err(1, "ioperm");
    outb(16, 0xf4);
    sleep(10);  // QEMU need not stop at once.
    return 1;
}
