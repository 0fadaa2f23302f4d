use cubby_sdk::{Result, arguments};
use hmac::digest::Digest;
use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};

#[arguments]
#[derive(Default)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    #[default]
    Sha256,
    Sha384,
    Sha512,
    Sha512_224,
    Sha512_256,
    Sha3_224,
    Sha3_256,
    Sha3_384,
    Sha3_512,
    Blake3,
    Sm3,
}

impl Algorithm {
    /// The hash of `data`, or its HMAC if there is a key.
    pub fn hex_digest(self, data: &[u8], key: Option<&[u8]>) -> Result<String> {
        let compute = match self {
            Self::Md5 => compute::<md5::Md5>,
            Self::Sha1 => compute::<sha1::Sha1>,
            Self::Sha224 => compute::<sha2::Sha224>,
            Self::Sha256 => compute::<sha2::Sha256>,
            Self::Sha384 => compute::<sha2::Sha384>,
            Self::Sha512 => compute::<sha2::Sha512>,
            Self::Sha512_224 => compute::<sha2::Sha512_224>,
            Self::Sha512_256 => compute::<sha2::Sha512_256>,
            Self::Sha3_224 => compute::<sha3::Sha3_224>,
            Self::Sha3_256 => compute::<sha3::Sha3_256>,
            Self::Sha3_384 => compute::<sha3::Sha3_384>,
            Self::Sha3_512 => compute::<sha3::Sha3_512>,
            Self::Blake3 => compute::<blake3::Hasher>,
            Self::Sm3 => compute::<sm3::Sm3>,
        };
        compute(data, key)
    }
}

fn compute<D: Digest + BlockSizeUser>(data: &[u8], key: Option<&[u8]>) -> Result<String> {
    Ok(match key {
        Some(key) => hex::encode(SimpleHmac::<D>::new_from_slice(key)?.chain_update(data).finalize().into_bytes()),
        None => hex::encode(D::digest(data)),
    })
}
