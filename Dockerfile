ARG NODE_VERSION=24

FROM mambaorg/micromamba:2.3.0 AS micromamba

FROM node:${NODE_VERSION}-bookworm AS compile
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY src src
RUN npm run build

# Both stages that hold the native back ends use /app, because the addons find .native/lib by its full path.
FROM node:${NODE_VERSION}-bookworm AS native
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
WORKDIR /app
COPY scripts/build-native.sh scripts/conda-create.sh scripts/
RUN bash scripts/build-native.sh --libraries-only
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --omit=dev && bash scripts/build-native.sh

FROM node:${NODE_VERSION}-bookworm-slim
WORKDIR /app
COPY --from=native /app/.native/lib .native/lib
COPY --from=native /app/node_modules node_modules
COPY --from=compile /app/dist dist
COPY package.json LICENSE ./
COPY schemas schemas
COPY web web
RUN chmod +x dist/cli/main.js && mkdir bin && ln -s ../dist/cli/main.js bin/tripstitch
# glibc would give each thread an arena of its own, which costs about 20 MB in all.
ENV NODE_ENV=production PATH=/app/bin:$PATH MALLOC_ARENA_MAX=2
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["tripstitch"]
CMD ["run"]
