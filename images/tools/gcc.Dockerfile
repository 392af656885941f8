# Debian's compiler, which unlike conda-forge's finds the libraries that a page installs with apt.
RUN apt-get install --no-install-recommends g++ libc6-dev pkg-config python3-dev \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && mkdir /opt/tools/gcc && echo gcc $(gcc -dumpfullversion) > /opt/tools/gcc/.version
