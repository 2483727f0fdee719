/** Each runtime's rules for whose code a frame is, and for what of it stays the same from one build to the next. */
import type { Family, Frame, Owner, Site } from './trace.js';

type Rule = (site: Site) => { identity: string; owner: Owner };

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

function ownerBy(isPlumbing: boolean, isLibrary: boolean): Owner {
  return isPlumbing ? 'plumbing' : isLibrary ? 'library' : 'application';
}

const JVM_PLUMBING =
  /^(javax?|jakarta|jdk|sun|com\.sun|scala|kotlinx?|groovy|org\.codehaus\.groovy|androidx?|com\.android|dalvik|libcore|junit|sbt|com\.intellij|org\.(junit|opentest4j|testng|scalatest|assertj|hamcrest|gradle|apache\.(tools\.ant|maven)))\./;
const JVM_GENERATED =
  /\$\$(Enhancer|FastClass|SpringCGLIB|Lambda|ExternalSynthetic)|_\$\$_|\$Proxy\d|\$(Hibernate|Mockito|ByteBuddy)|Generated\w*Accessor|\.access\$\d|\$r8\$lambda|-\$\$Nest/;
// Only frameworks that wrap or assert on an application's code. Taking another library for the application is harmless.
const JVM_LIBRARY =
  /^(org\.(springframework|hibernate|mockito|aspectj|jboss|glassfish|postgresql|eclipse\.jetty|apache\.(catalina|coyote|tomcat|http|ibatis))|com\.(fasterxml|zaxxer|mysql|google\.common)|io\.(netty|grpc|undertow|reactivex|opentelemetry|micrometer)|reactor|akka|okhttp3|okio|retrofit2|feign)\./;

const jvm: Rule = ({ name, file }) => ({
  // Compilers number anonymous classes and lambdas in order, so an edit elsewhere in the file renumbers them.
  identity: name.replace(/(\$|_|Stage)\d+/g, '$1'),
  owner: ownerBy(JVM_PLUMBING.test(name) || JVM_GENERATED.test(name) || file === '<generated>', JVM_LIBRARY.test(name)),
});

const python: Rule = ({ name, file }) => {
  const isPackage = /(site|dist)-packages/.test(file);
  const isStandard =
    !isPackage && /^<frozen |[\\/]lib(64)?[\\/]python[\d.]*[\\/]|[\\/]Python\d*[\\/]Lib[\\/]/i.test(file);
  const module = baseName(file).replace(/\.pyc?$|(?<=^<.*)\d.*|^\d+\.py$|(?<=^tmp)\w{8}\.py$/, '');
  return { identity: `${module}.${name}`, owner: ownerBy(isStandard, isPackage) };
};

/** `main.3f9a1c7e.js` and `main-DiwrgTda.js?v=2` are both `main`. */
function scriptName(url: string): string {
  const stem = baseName(url.replace(/[?#].*/, '')).replace(/\.[cm]?[jt]sx?$|\.(min|chunk|bundle)(?=\.)/g, '');
  return stem.replace(/[.-](?=[\w-]{8}$).+[A-Z\d].*|(^|[.~_-])([a-f\d]{6,}|\d+)(?=$|[.~_-])|[.-]\w*\d\w*$/g, '');
}

const javascript: Rule = ({ name, file, line }) => {
  // Engines disagree on these decorations and on naming the receiver, and Firefox names an anonymous function after the one around it.
  const bare = name.replace(/^(async[ *]|new )| \[as .*|^(global|module|eval) code$/g, '');
  const isAnonymous = bare === '' || bare.endsWith('<') || bare.endsWith('<anonymous>');
  return {
    identity: isAnonymous ? scriptName(file) : `${scriptName(file)}:${bare.replace(/^.*[./]/, '')}`,
    owner: ownerBy(
      line === undefined || /^(node:|internal[\\/]|self-hosted|resource:)/.test(file),
      /node_modules|extension:\/\//.test(file),
    ),
  };
};

const GO_STANDARD =
  /^(panic$|(runtime|testing|reflect|sync|net|internal|syscall|os|io|time|strings|bytes|strconv|fmt|log|sort|encoding|database|context|bufio)[./])/;

const go: Rule = ({ name, file }) => ({
  identity: name.replace(/(\.(func|gowrap|deferwrap)|(?<=\.func\d+)\.)\d+/g, '$1').replace(/\[.*\]/, ''),
  owner: ownerBy(GO_STANDARD.test(name), /@v\d|\/vendor\//.test(file)),
});

const NATIVE_PLUMBING =
  /^(__(?!\d+[-+]\[)|_?(start|abort|g?signal|raise|clone3?|sigtramp)$|start_thread|pthread_|(std|google|absl|logging|testing|butil::debug|base::debug)::|_ZNK?(St|3art))/;
const SYSTEM_BINARY =
  /^\/(apex|system|vendor|lib|lib64|usr\/(lib|include))\/|sysdeps\/|nptl\/|^(com\.apple\.|lib(system|objc|dispatch|dyld|swift|c\+\+|stdc\+\+|c[.-])|(dyld|(Core|UIKit)\w*|Foundation|AppKit|SwiftUI|GraphicsServices|CFNetwork|QuartzCore|FrontBoardServices)$)/;

const native: Rule = ({ name, file, address }) => {
  const bare = name
    .replace(/\(anonymous namespace\)::|\[abi:\w+\]| \[clone .*|\.(cold|isra|part|constprop)\b.*|^__\d+(?=[-+]\[)/g, '')
    .replace(/(?<=[\w>])(<.*>(?=::|\(|$)|\(.*)/g, '')
    .replace(/(?<=_block_invoke|\$_|closure #)[\d_]+/g, '');
  // An offset into a named binary is the same on every run of one build, where a bare address is not.
  const place = file === '' || address === undefined ? '' : `${baseName(file)}+${address.toString(16)}`;
  return {
    identity: bare || place,
    owner: ownerBy((bare || place) === '' || NATIVE_PLUMBING.test(bare) || SYSTEM_BINARY.test(file), bare === ''),
  };
};

const DOTNET_LIBRARY =
  /^(Microsoft\.(AspNetCore|Extensions|EntityFrameworkCore|Data|Azure|IdentityModel|CSharp)|Npgsql|MySqlConnector|StackExchange|Newtonsoft|Grpc|Polly|Dapper|MediatR|MassTransit|Serilog|Castle|Azure|Amazon)\./;

const dotnet: Rule = ({ name }) => ({
  // The compiler turns lambdas and async methods into numbered classes, such as `<CloseAsync>d__4.MoveNext`.
  identity: name
    .replace(/\[.*?\]|`\d+|[.+]<>c\w*/g, '')
    .replace(/[.+]<+([\w.]+)>.*/, '.$1')
    .replaceAll('+', '.'),
  owner: ownerBy(
    /^(System\.|Interop\.|lambda_method|InvokeStub_|Castle\.Proxies\.|Xunit\.|NUnit\.)/.test(name),
    DOTNET_LIBRARY.test(name),
  ),
});

const ruby: Rule = ({ name, file }) => {
  // Ruby 3.4 added the class to a method's name, and Rails numbers the method that it compiles from a template.
  const method = name
    .replace(/^(?:(?:block|rescue|ensure)(?: \(\d+ levels\))? in )+/, '')
    .replace(/^.*[#.]|^_app_.*/, '');
  const isGem = /\/gems\/|^[\w-]+ \(/.test(file);
  return {
    identity: [baseName(file).replace(/\.rb$/, ''), method].filter(Boolean).join('.'),
    owner: ownerBy(!isGem && /^<internal:|\/lib\/ruby\/\d|\.java$/.test(file), isGem),
  };
};

const php: Rule = ({ name, file }) => {
  // Since PHP 8.4 a closure's name holds its line. Compiled templates and caches are named by a hash.
  const bare = name.replace(/\{closure.*/, '{closure}').replace(/@anonymous.*?(?=->|::|$)/, '');
  const isNamed = !/^(\{closure\}|(require|include)(_once)?|)$/.test(bare);
  return {
    identity: isNamed ? bare : baseName(file).replace(/[\da-f]{16,}/, ''),
    owner: ownerBy(file === '' || /\/var\/cache\//.test(file), /[\\/]vendor[\\/]/.test(file)),
  };
};

const RUST_RUNTIME = /^<*(?:(?:std|core|alloc|test|backtrace)::|_|[^:]* as |[^:]*$)/;
const RUST_LIBRARY = /^<*(?:tokio|hyper|axum|tower|futures|actix|tonic|tracing|anyhow|eyre|rayon|log_panics)\w*::/;

const rust: Rule = ({ name, file }) => {
  const bare = name.replace(/\[[\da-f]+\]|::h[\da-f]{16}$|::\{+closure[#\d]*\}+|::<.*>$/g, '');
  return {
    identity: bare || file.split(/[\\/]/).slice(-2).join('/'),
    owner: ownerBy(
      /^\/rustc\/|[\\/]rustlib[\\/]|^library\//.test(file) || (bare !== '' && RUST_RUNTIME.test(bare)),
      /cargo[\\/](registry|git)[\\/]/.test(file) || RUST_LIBRARY.test(bare),
    ),
  };
};

const RULES: Record<Family, Rule> = { jvm, python, javascript, go, native, dotnet, ruby, php, rust };

export function frameAt(family: Family, site: Site, text = ''): Frame {
  const { name, file, line, column, address } = site;
  const { identity, owner } = RULES[family](site);
  return { name, file, line, column, address, text, identity, owner };
}
