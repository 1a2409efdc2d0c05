"""One job in one guest: a kernel image and a script go in, and an outcome comes out."""
