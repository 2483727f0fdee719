FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -r src tsconfig.json tsconfig.build.json

FROM node:24-bookworm-slim
COPY --from=build /app /app
RUN ln -s /app/bin/faultline.js /usr/local/bin/faultline && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production
USER node
# The data folder is /data/.faultline, and faultline.yaml is read from /data.
WORKDIR /data
VOLUME /data
ENTRYPOINT ["faultline"]
CMD ["serve"]
