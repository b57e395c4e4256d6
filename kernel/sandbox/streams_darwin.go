package sandbox

const ioctlUnread = 0x4004667f // FIONREAD
