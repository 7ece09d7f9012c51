import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { built, type Lab, run } from './lab.ts';
import { MAC } from './stand-ins.ts';

/** cloud-init takes a machine for an EC2 instance by this. */
const UUID = 'ec2e1916-9099-7caf-fd21-012345abcdef';

/** Starts a fresh copy of the guest. It is emulated in software, since a stock kernel can hang under nested KVM. */
export function bootMachine({ pathOf, start }: Lab, name: string) {
  const [disk, serial] = [pathOf(`${name}.img`), pathOf(`${name}.console`)];
  run('cp', ['--sparse=always', built('disk.img'), disk]);
  const options = [
    ['-accel', 'tcg,tb-size=1024', '-cpu', 'qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt', '-m', '3072'],
    ['-nodefaults', '-display', 'none', '-serial', `file:${serial}`, '-device', 'virtio-rng-pci'],
    ['-kernel', built('kernel'), '-initrd', built('initrd')],
    ['-append', 'root=/dev/vda rw console=ttyS0 net.ifnames=0 mitigations=off quiet systemd.show_status=1'],
    ['-smbios', `type=1,manufacturer=Amazon EC2,uuid=${UUID},serial=${UUID}`],
    ['-drive', `file=${disk},format=raw,if=virtio,cache=unsafe`],
    ['-netdev', 'tap,id=net,ifname=tap0,script=no,downscript=no', '-device', `virtio-net-pci,netdev=net,mac=${MAC}`],
  ];
  const qemu = start(`${name}.qemu`, 'qemu-system-x86_64', options.flat());
  const poweredOff = once(qemu, 'exit');

  return {
    poweredOff,
    console: () => (existsSync(serial) ? readFileSync(serial, 'utf8') : ''),
    /** Once it is powered off. Empty for a file that is not there. */
    read: (path: string) => run('debugfs', ['-R', `cat ${path}`, disk]),
    async discard() {
      qemu.kill('SIGKILL');
      await poweredOff;
      rmSync(disk);
    },
  };
}
